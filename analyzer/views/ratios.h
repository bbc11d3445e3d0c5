// What one event says beside another, or beside calls: instructions per cycle, page faults per
// call.
#ifndef CPROF_VIEWS_RATIOS_H
#define CPROF_VIEWS_RATIOS_H

#include "analyzer/model/profile.h"

struct ratio {
    uint32_t part, whole;                                    // metrics
    char key[LONGEST_METRIC_NAME + sizeof "_per_reference"]; // "instructions_per_cycle"
    const char *heading, *phrase;                            // "IPC", "instructions per cycle"
    bool is_share;                                           // people read it as a percentage
    double least_part, least_whole; // below these, chance has too much to do with it
};

// For array_each.
struct ratios {
    struct ratio items[MOST_METRICS];
    size_t count;
};

// Those of which every process has both parts: first between two events, then to calls.
struct ratios ratios_of(const struct profile *profile);

// `values` is by metric. NAN if too few samples, or no calls, stand behind it.
double ratio_value(const struct ratio *ratio, const int64_t *values);

// Of a function's self values. NAN too if it is to calls of which only some were counted.
double ratio_of_function(const struct ratio *ratio, const struct function *function,
                         const int64_t *self);

// "" for NAN.
struct readable readable_ratio_value(const struct ratio *ratio, double value);

#endif
