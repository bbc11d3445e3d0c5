// A thread's latest samples and waits in light mode, from which those of a slow call are picked.
//
// Both samplers use this. It allocates nothing. Times are nanoseconds of CLOCK_MONOTONIC.
#ifndef CPROF_WATCH_RECENT_SAMPLES_H
#define CPROF_WATCH_RECENT_SAMPLES_H

#include "trace_watch.h"

enum recent_kind { RECENT_SAMPLE, RECENT_BLOCKED, RECENT_PREEMPTED, RECENT_UNKNOWN };

// A sample was taken at `end`, and has a weight of `ns`. Anything else lasted `ns` up to `end`.
struct recent_item {
    uint64_t end, ns;
    uint32_t record; // or 0
    enum recent_kind kind;
};

struct recent_samples {
    struct recent_item *items; // a ring
    uint64_t capacity;         // a power of 2
    uint64_t count;            // ever added
};

// In order of time. A wait that goes on from the last item lengthens that.
void recent_samples_add(struct recent_samples *recent, struct recent_item item);

// The latest wait, if it is the last item, was at this record.
void recent_samples_place_wait(struct recent_samples *recent, uint32_t record);

// Fills in and seals `samples`, whose `thread` and `watch` are set and whose other fields are 0.
// With too many places, the parts are an even selection of them, with the weight of all.
void recent_samples_describe(const struct recent_samples *recent,
                             const struct trace_slow_call *call, int sees_waits,
                             struct trace_call_samples *samples);

#endif
