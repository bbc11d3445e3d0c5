// Puts back into a sampled stack the functions that left it by a tail call, where the pairs leave
// no doubt which they were. A function that jumps then has the time of what it jumps to.
#ifndef CPROF_RESOLVE_TAIL_CALLS_H
#define CPROF_RESOLVE_TAIL_CALLS_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"

#include <stdbool.h>

// What control passes on from: a call site, by its place; or the jumps of a function.
struct departure {
    uint32_t index;
    bool is_function;
};

struct transfer {
    uint32_t function;
    uint32_t site; // the profile's, if all such jumps have the same; else MAP_ABSENT
    uint32_t next; // of the same departure, or MAP_ABSENT
};

// Zeroed, it holds none.
struct tail_calls {
    ARRAY(struct transfer) transfers;
    struct map firsts; // by departure
    struct map known;  // by departure and function
    struct map steps;  // likewise: the answers given
    bool has_jumps;
};

void tail_calls_add(struct tail_calls *calls, struct departure from, uint32_t function,
                    uint32_t site);

// NULL if control never passed so.
const struct transfer *tail_calls_find(const struct tail_calls *calls, struct departure from,
                                       uint32_t function);

// The only function that control has passed to from there, or MAP_ABSENT.
uint32_t tail_calls_only(const struct tail_calls *calls, struct departure from);

// The next function on the way to `goal`. MAP_ABSENT if that may be `goal` itself, or is in doubt.
uint32_t tail_calls_step(struct tail_calls *calls, struct departure from, uint32_t goal);

void tail_calls_free(struct tail_calls *calls);

#endif
