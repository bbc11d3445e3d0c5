// How many values there were of each size, to within 1/128. A zeroed histogram is empty, and its
// memory follows the spread of the values, not their number.
#ifndef CPROF_TIMELINE_HISTOGRAM_H
#define CPROF_TIMELINE_HISTOGRAM_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct bin {
    int64_t count;
    int64_t greatest;
    uint16_t key;
    bool is_doubtful; // as was said of `greatest`
};

struct histogram {
    struct bin *bins; // a hash table by `key`
    uint32_t used, capacity;
};

// The value is not negative.
void histogram_add(struct histogram *histogram, int64_t value, bool is_doubtful);

// After this, the first `used` bins are in order, and no value may be added.
void histogram_sort(struct histogram *histogram);

// The bin of the value at this rank, from 1, in a sorted histogram that has so many.
const struct bin *histogram_at(const struct histogram *histogram, int64_t rank);

void histogram_free(struct histogram *histogram);

#endif
