// A trace that samples go to, and what its own process has said there.
//
// The run's first trace is the home of all processes that have none of their own. It is made a
// moment after its process has started, and nothing is written until then.
#ifndef CPROF_SAMPLER_DESTINATION_H
#define CPROF_SAMPLER_DESTINATION_H

#include "tools/sampler/pauses.h"
#include "tools/sampler/slow_calls.h"
#include "tools/sampler/tasks.h"
#include "tools/sampler/tree_writer.h"

struct destination {
    struct shared_trace trace;
    struct tree_writer writer;
    struct pauses pauses;
    struct slow_calls slow_calls;
    struct task_process *owner; // the image whose trace it is; NULL once that has ended
    bool awaits_owner;          // the first process's next image will be that
    uint64_t scanned;           // the offset up to which the owner's segments have been read
    bool has_calls;             // the owner has written threads of its own
    struct map handovers;       // an index of `handover_times`, by tid
    ARRAY(uint64_t) handover_times;
    uint64_t held_back; // the start of a process that this round has not written; or 0
    uint64_t budget;    // of records

    // In the home: how many processes it has; and the recordings of those that have ended.
    uint32_t processes, ended_processes;
    struct map ended_by_program; // their numbers, by their executables' keys
    ARRAY(struct recording *) ended;
};

// With no trace yet.
void destination_init(struct destination *destination, uint64_t time);

static inline bool destination_is_open(const struct destination *destination)
{
    return destination->trace.bytes != NULL && !destination->trace.is_lost;
}

static inline bool destination_has_watches(const struct destination *destination)
{
    return destination->trace.member.header.probes & TRACE_PROBE_WATCH;
}

// Takes `trace` over. Records up to `time` have been handled.
void destination_open(struct destination *destination, const struct shared_trace *trace,
                      struct task_process *owner, uint64_t time);

// Reads what the owner has noted, before the records up to `time` are handled. False if the trace
// cannot be written any more.
bool destination_catch_up(struct destination *destination, uint64_t time);

// Whether the thread has taken its own sampling over, between `start` and its `since`.
bool destination_has_handover(const struct destination *destination, const struct task *task,
                              uint64_t start);

// After a round of writing up to `time`: tells readers how far the trace is whole.
void destination_publish(struct destination *destination, uint64_t time);

// Leaves its trace to the caller.
void destination_free(struct destination *destination);

#endif
