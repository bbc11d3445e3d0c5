// The segment that says how a process ended, and how many others it started.
// The terms of trace_format.h apply.
#ifndef CPROF_TRACE_OUTCOME_H
#define CPROF_TRACE_OUTCOME_H

#include <stdbool.h>
#include <sys/wait.h>

#include "trace_format.h"

enum trace_ending {
    TRACE_ENDING_CODE = 0xff,     // these bits are the exit status, or the signal's number
    TRACE_ENDING_STATUS = 1 << 8, // the code is an exit status
    TRACE_ENDING_SIGNAL = 1 << 9, // the code is a signal
    // The process called exec, which has not returned. Any status or signal is then that of a later
    // program, which has no trace.
    TRACE_ENDING_EXEC = 1 << 10,
    TRACE_ENDING_FLUSHED = 1 << 11, // it wrote out all that it had recorded, even if in batches
    TRACE_ENDING_REAPED = 1 << 12,  // the status or signal is what its parent learned by waiting
};

// Of the sampler in `cprof run`, in a run's first trace.
enum trace_sampling_state {
    TRACE_SAMPLING_BEGUN = 1 << 0,
    TRACE_SAMPLING_WHOLE = 1 << 1,     // it has written all up to the first process's end
    TRACE_SAMPLING_MET_HOOKS = 1 << 2, // in any process
    TRACE_SAMPLING_CUT = 1 << 3,       // the file could not grow, for the header's `loss_errno`
};

// The second segment, at offset 320, if the trace has one. Other processes write it too, so no seal
// covers it. A run that has fewer traces than its outcomes count has lost some. It may have more.
struct trace_outcome {
    struct trace_segment segment;
    uint32_t ending;     // of enum trace_ending; 0 while the process runs, and if nobody saw it end
    uint32_t forked;     // traces whose `counted_by` is this one's image_id
    uint32_t executed;   // summed over the run: traces whose `counted_by` is the run_id
    uint32_t lost;       // processes that could not create a trace
    uint32_t lost_errno; // why the latest of those could not
    uint32_t sampling;   // in a run's first file: of enum trace_sampling_state
    uint32_t unsampled;  // there too: processes whose sampling the kernel ended at an exec
    uint32_t reserved_half;
    // With TRACE_PROCESS_WITHOUT_HOOKS, at its end: the CPU time of the descendants that it has
    // waited for; or 0.
    uint64_t children_cpu_ns;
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
// gives its file an odd size instead, which needs no block. Read that as TRACE_PROCESS_BUFFERED.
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
