// Light mode's sampler: follows a program and its descendants by perf events, and adds their call
// paths and times to the traces of those that invite it.
//
// It works in rounds. Each reads the records up to its start, so it always deals with the past.
#ifndef CPROF_SAMPLER_SAMPLER_H
#define CPROF_SAMPLER_SAMPLER_H

#include "tools/sampler/rings.h"
#include "tools/sampler/shared_trace.h"
#include "tools/sampler/tasks.h"

// The trace of a process that is gone, until nothing maps it and its spare room can be given back.
struct closing_trace {
    struct shared_trace trace;
    uint64_t deadline;
};

struct sampler {
    struct rings rings;
    struct tasks tasks;
    ARRAY(struct closing_trace) closing;
    char *programs_trace; // of the image that the first process runs or ended in; or NULL
    uint64_t last_look, next_look;
    uint64_t last_recording; // the latest look at which any process had a trace
    uint64_t newly_blocked;  // threads, at the last look
    bool has_had_records;    // since the last look
};

// Follows `pid` from its next exec on. False if that cannot be done.
bool sampler_open(struct sampler *sampler, uint32_t pid, uint64_t hz);

// Works until `descriptor` is readable. With -1, until nothing that it follows needs it.
void sampler_work(struct sampler *sampler, int descriptor);

// Writes all that has happened so far. The first process has ended, with waitpid's `status`.
// Returns whether anything is left to follow.
bool sampler_settle(struct sampler *sampler, int status);

#endif
