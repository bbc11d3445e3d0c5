// The sampler: follows a program and its descendants by perf events, and writes their call paths
// and times to traces. A process that invites it gets them in its own trace. All others that have
// no trace of their own go to the run's first, the home.
//
// It works in rounds. Each reads the records up to its start, so it always deals with the past.
#ifndef CPROF_SAMPLER_SAMPLER_H
#define CPROF_SAMPLER_SAMPLER_H

#include "tools/sampler/history.h"

struct sampler {
    struct history history;
    uint64_t last_look, next_look;
    uint64_t last_use;      // the latest look at which it had anything to do
    uint64_t newly_blocked; // threads, at the last look
    uint64_t next_turns;    // when to read how long hardware events have had counters
};

// Follows `pid` from its next exec on; or the thread `tid` of it at once, if that is not 0.
// Returns 0 or a negative error, as rings_open.
int sampler_open(struct sampler *sampler, uint32_t pid, uint32_t tid, uint64_t hz,
                 struct event_list events);

// Makes the home a trace that the `cprof` command has written for the first process. False if it
// cannot be opened.
bool sampler_take_trace(struct sampler *sampler, const char *path, uint64_t snapshot_interval_ns);

// Works until `descriptor` is readable. With -1, until nothing that it follows needs it. If it
// follows a process that was running, it works no longer than that one runs.
void sampler_work(struct sampler *sampler, int descriptor);

// Writes all that has happened so far. The first process has ended, with waitpid's `status`.
// Returns whether anything is left to follow.
bool sampler_settle(struct sampler *sampler, int status);

// Writes all that has happened so far, finishes the traces, and leaves the processes alone.
// Returns whether the home has all that was sampled.
bool sampler_close(struct sampler *sampler);

#endif
