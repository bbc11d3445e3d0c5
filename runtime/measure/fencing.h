// Decides whether a thread's hooks wait for the program's instructions before they read the clock.
//
// Without that fence, a load that misses the cache is still under way at the next hook, and its
// time goes to whichever function runs next. But a fence doubles the cost of a call, and gains
// nothing in code that stays in the cache. So after each calibration, the next few hundred hooks
// time their fences, and the thread stays fenced while those find stalls.
//
// Only the x86-64 assembly times fences. Other hooks stay as a thread starts: fenced.
// Only the owning thread calls, with signals blocked.
#ifndef CPROF_MEASURE_FENCING_H
#define CPROF_MEASURE_FENCING_H

#include "runtime/hot/hot.h"

struct fencing {
    bool is_needed;
    int rounds;      // of timed fences, that are in the mean
    int64_t stalled; // the mean of their stalls, in ticks
};

void fencing_start(struct fencing *fencing);

// Before a calibration: sets `hot.fence` by the fences that have been timed.
void fencing_decide(struct fencing *fencing);

// After it.
void fencing_begin_timing(void);

#endif
