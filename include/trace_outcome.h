// The segment that says how a process ended, and how many others it started.
// docs/trace-format.md gives the meaning.
#ifndef CPROF_TRACE_OUTCOME_H
#define CPROF_TRACE_OUTCOME_H

#include <stdbool.h>
#include <sys/wait.h>

#include "trace_format.h"

enum trace_ending {
    TRACE_ENDING_CODE = 0xff, // the exit status or the signal
    TRACE_ENDING_STATUS = 1 << 8,
    TRACE_ENDING_SIGNAL = 1 << 9,
    TRACE_ENDING_EXEC = 1 << 10,    // any status or signal is then a later program's
    TRACE_ENDING_FLUSHED = 1 << 11, // the process wrote out all that it had recorded
    TRACE_ENDING_REAPED = 1 << 12,  // the status or signal is what its parent was told
};

// Of the sampler in `cprof run`, in a run's first trace.
enum trace_sampling_state {
    TRACE_SAMPLING_BEGUN = 1 << 0,
    TRACE_SAMPLING_WHOLE = 1 << 1,     // it has written all up to the first process's end
    TRACE_SAMPLING_MET_HOOKS = 1 << 2, // in any process
    TRACE_SAMPLING_CUT = 1 << 3,       // the file could not grow, for the header's `loss_errno`
};

// The second segment. Other processes write it too, so no seal covers it.
struct trace_outcome {
    struct trace_segment segment;
    uint32_t ending;
    uint32_t forked;     // traces whose `counted_by` is this one's image_id
    uint32_t executed;   // traces whose `counted_by` is the run_id; add up the run's
    uint32_t lost;       // processes that could not create a trace
    uint32_t lost_errno; // why the latest of those could not
    uint32_t sampling;   // of enum trace_sampling_state
    uint32_t unsampled;  // processes that the kernel took from the sampler at an exec
    uint32_t reserved_half;
    uint64_t
        children_cpu_ns; // of a process without hooks: of the descendants that it has waited for
    uint64_t reserved;
};

enum { TRACE_OUTCOME_OFFSET = sizeof(struct trace_header) + TRACE_ALIGNMENT };

_Static_assert(sizeof(struct trace_outcome) == 64, "released layout");

// Of what lies at TRACE_OUTCOME_OFFSET: the first traces had none.
static inline bool trace_outcome_is_sound(const struct trace_outcome *outcome)
{
    return outcome->segment.type == TRACE_SEGMENT_OUTCOME &&
           outcome->segment.check == trace_segment_check(&outcome->segment, TRACE_OUTCOME_OFFSET);
}

// An exec does not count, as it may yet fail.
static inline bool trace_has_ended(const struct trace_header *header,
                                   const struct trace_outcome *outcome)
{
    return (header->flags & TRACE_PROCESS_EXITED) ||
           (outcome->ending & (TRACE_ENDING_STATUS | TRACE_ENDING_SIGNAL));
}

// Whether a trace that is written in batches may lack its latest calls.
static inline bool trace_lacks_last_batch(const struct trace_header *header,
                                          const struct trace_outcome *outcome)
{
    return (header->flags & TRACE_PROCESS_BUFFERED) &&
           !(header->flags & (TRACE_PROCESS_EXITED | TRACE_PROCESS_SNAPSHOT)) &&
           !(outcome->ending & TRACE_ENDING_FLUSHED);
}

// A process that must go over to batches on a full disk may be unable to set its header's flag. It
// gives its file an odd size instead, which needs no block.
static inline bool trace_size_means_batches(const struct trace_header *header, uint64_t size)
{
    return size > header->length && size % TRACE_ALIGNMENT == 1;
}

static inline uint32_t trace_ending_of_exit(int status)
{
    return TRACE_ENDING_STATUS | (status & TRACE_ENDING_CODE);
}

// `status` is waitpid's, for a process that has ended.
static inline uint32_t trace_ending_of_wait(int status)
{
    return WIFSIGNALED(status) ? TRACE_ENDING_SIGNAL | (uint32_t)WTERMSIG(status)
                               : trace_ending_of_exit(WEXITSTATUS(status));
}

#endif
