// Maps addresses to the ranges that hold them, where ranges may nest or overlap. Add them all,
// finish once, then look up. A zeroed map is empty.
#ifndef CPROF_ELF_RANGE_MAP_H
#define CPROF_ELF_RANGE_MAP_H

#include <stdint.h>

#include "analyzer/base/array.h"

#define RANGE_ABSENT UINT32_MAX

struct range {
    uint64_t start;
    uint64_t end; // just past the last address
    uint32_t value;
};

struct range_map {
    ARRAY(struct range) ranges;
};

// Which range owns an address that several hold.
enum range_winner { FIRST_ADDED_WINS, LAST_ADDED_WINS };

// An empty or reversed range is ignored.
void range_map_add(struct range_map *map, uint64_t start, uint64_t end, uint32_t value);
void range_map_finish(struct range_map *map, enum range_winner winner);

// The value at `address`, or RANGE_ABSENT.
uint32_t range_map_find(const struct range_map *map, uint64_t address);

void range_map_free(struct range_map *map);

#endif
