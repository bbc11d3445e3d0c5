// Tells a thread's waiting from its CPU time, and finds the CPU time that it spent paused.
//
// A thread can have waited only in a long gap between two hooks. The hot path leaves such a gap to
// the slow path, which reads the thread's CPU clock: what the clock lacks is the running call's
// waiting. That needs no privilege, and the few system calls are removed as overhead.
//
// A thread with no hook since its last check, such as one that is blocked when the trace is read,
// is judged by its CPU clock too. In a process that was killed, another thread last read that
// clock: a few milliseconds before the end, if there were few threads.
//
// All these are about the calling thread, and all but the last run on the slow path.
#ifndef CPROF_MEASURE_WAITING_H
#define CPROF_MEASURE_WAITING_H

#include "runtime/record/records.h"

// From a thread's last hook up to the slow path, in ticks.
struct gap {
    uint64_t length;
    uint64_t paused;    // the part of it that was not recorded
    bool began_paused;  // so hooks may have run in it
    bool changes_pause; // it began paused and ends recording, or the reverse
};

struct waiting {
    struct batches *batches;
    uint64_t read_ticks, read_cpu_ns; // the latest reading of both clocks
    int64_t noise;                    // what the readings differed by, while too small to be a wait
    long blocks;                      // how often the thread had blocked, at its latest wait
    long switches;                    // its context switches, where its CPU clock cannot be read
    unsigned careful_gaps;            // this many more gaps are looked into even if they are short
    bool unblocks_slowly;             // on the latest pass through the slow path
};

// Once the thread's segment has its start and its CPU clock.
void waiting_start(struct waiting *waiting, struct batches *batches);

// At the slow path's start, which is at `now`. The top call has been charged with the gap.
void waiting_after_gap(struct waiting *waiting, struct gap gap, uint64_t now);

// At the end of a slow path that began at `began`. Its time is left out of every call, but if the
// thread was preempted meanwhile, the top call was waiting. In a pause, it is part of the pause.
void waiting_after_slow_path(struct waiting *waiting, bool paused, uint64_t began, uint64_t now);

// After the slow path has unblocked signals, if calls are timed: leaves that system call out too.
void waiting_after_unblocking(struct waiting *waiting);

#endif
