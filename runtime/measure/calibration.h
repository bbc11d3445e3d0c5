// Measures what the hooks cost, by running the real ones on a scratch stack.
//
// The cost drifts with the machine, so each thread measures again every few milliseconds.
// Only the owning thread calls, with signals blocked.
#ifndef CPROF_MEASURE_CALIBRATION_H
#define CPROF_MEASURE_CALIBRATION_H

#include "runtime/record/node_map.h"

// Makes this many empty calls through the hooks, the way that the program makes them.
typedef void hook_exercise(unsigned calls);

// In 1/256 ticks for one call: what falls between its two timestamps, and what on its caller.
struct costs {
    int64_t inner, outer;
    int64_t hidden; // the whole cost of a call that a filter hides
    int64_t detour; // as in `hot`
};

struct calibration {
    bool running;
    hook_exercise *exercise;   // the latest, or NULL
    struct costs estimates[2]; // by FENCE_NEVER and FENCE_ALWAYS
    struct costs remainder, sum;
    int64_t deviation_sum;
    unsigned runs;
    struct node caller;
    struct frame frames[2];
    struct trace_counters caller_counters, callee_counters;
    struct trace_thread scratch;
    uint16_t events[512]; // for a batch's part of a timeline
};

// Takes over the latest estimate of any thread. False if there is none yet.
bool calibration_inherit(struct calibration *calibration);

// Sets the costs in `hot` and in the thread's segment. The hot path must be open.
void calibration_run(struct calibration *calibration);

// The exercise's first call, which the map does not have yet at this depth of the stack.
void calibration_adopt(struct calibration *calibration, struct node_map *map,
                       const struct call *call);

#endif
