// CPROF_THROTTLE: finds the tiny, hot functions in a thread's records, to patch their hooks out.
//
// Only the owning thread calls, with signals blocked.
#ifndef CPROF_MEASURE_THROTTLE_H
#define CPROF_MEASURE_THROTTLE_H

#include "runtime/record/records.h"

struct throttle {
    uint64_t next_review;
    uint64_t throttled_seen;
    struct function_total *totals;
};

// Returns whether it throttled a function, which all threads must then catch up with.
bool throttle_review(struct throttle *throttle, struct records *records);

// Closes the hot path to newly throttled functions, and marks their records.
void throttle_catch_up(struct throttle *throttle, struct records *records);

#endif
