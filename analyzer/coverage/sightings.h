// Counts by address, or by any other number. Zeroed, it holds none.
#ifndef CPROF_COVERAGE_SIGHTINGS_H
#define CPROF_COVERAGE_SIGHTINGS_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"

struct sighting {
    uint64_t address;
    int64_t count;
};

struct sightings {
    ARRAY(struct sighting) list;
    struct map index;
};

void sightings_add(struct sightings *sightings, uint64_t address, int64_t count);
void sightings_free(struct sightings *sightings);

// NULL if it was not seen.
const struct sighting *sightings_find(const struct sightings *sightings, uint64_t address);

// 0 if it was not seen.
int64_t sightings_count(const struct sightings *sightings, uint64_t address);

#endif
