// What the core does for a further measurement, of which it knows nothing else.
#ifndef CPROF_HOT_PROBE_H
#define CPROF_HOT_PROBE_H

#include "runtime/hot/hot.h"

// Each may be NULL, and is called with signals blocked and hooks ignored.
struct probe {
    void (*start)(bool forked); // the process has a new trace; no other thread is recording yet
    void (*refresh)(void);      // in each thread that makes calls, every few milliseconds
    void (*review)(void);       // before a library is unloaded, and before an _exit or an exec
    void (*finish)(void);       // at a normal exit, before the trace is sealed
    struct probe *next;
};

// Any thread may call, once for each probe. `start` is not called for a trace that exists already.
void probe_add(struct probe *probe);

// Before the first trace is made: no probe will be called, as there are no open calls to charge.
void probes_dismiss(void);

void probes_start(bool forked);
void probes_refresh(void);
void probes_review(void);
void probes_finish(void);

// These bracket a probe's own work, to leave it out of the running call's time, if there is one.
HOT_INLINE uint64_t probe_begin_work(void)
{
    return mode_is_timed(hot_mode()) && hot.top->previous != NULL ? clock_now() : 0;
}

// Long work may hide a wait. It stays in the gap, for the slow path to tell the two apart.
HOT_INLINE void probe_end_work(uint64_t began)
{
    if (began != 0 && mode_is_timed(hot_mode())) {
        uint64_t last = hot.live->last_ticks;
        int64_t work = (int64_t)(clock_now() - (last > began ? last : began));

        if (UNLIKELY(work > (int64_t)hot.longest_gap))
            hot.long_probe_work += work;
        else
            hot.live->last_ticks += work;
    }
}

#endif
