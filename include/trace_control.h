// Pausing a process through its trace, for the runtime, `cprof ctl` and readers alike.
//
// `pause` holds the state and the time in one word, so that any of them may change it at any time.
// Its lowest bit says "paused". The rest is the ticks spent paused; while paused, the moment from
// which that total counts.
#ifndef CPROF_TRACE_CONTROL_H
#define CPROF_TRACE_CONTROL_H

#include <stdbool.h>

#include "trace_format.h"

enum { TRACE_CONTROL_STEP = 16 };

static inline bool trace_is_paused(uint64_t pause)
{
    return pause & 1;
}

// The ticks spent paused, up to `now`.
static inline uint64_t trace_paused_ticks(uint64_t pause, uint64_t now)
{
    if (!trace_is_paused(pause))
        return pause >> 1;
    return now > pause >> 1 ? now - (pause >> 1) : 0;
}

// `now` is in the trace's ticks. Every hook that starts after this returns obeys it.
static inline void trace_set_paused(struct trace_control *control, bool paused, uint64_t now)
{
    uint64_t old = __atomic_load_n(&control->pause, __ATOMIC_RELAXED);

    while (trace_is_paused(old) != paused) {
        uint64_t total = trace_paused_ticks(old, now);
        uint64_t wanted = paused ? (now - total) << 1 | 1 : total << 1;

        if (__atomic_compare_exchange_n(&control->pause, &old, wanted, false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
            break;
    }
    __atomic_fetch_add(&control->changes, TRACE_CONTROL_STEP, __ATOMIC_SEQ_CST);
}

#endif
