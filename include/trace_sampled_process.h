// A process that has no trace of its own, and whose samples are in its run's first.
// docs/trace-format.md gives the meaning.
#ifndef CPROF_TRACE_SAMPLED_PROCESS_H
#define CPROF_TRACE_SAMPLED_PROCESS_H

#include "trace_format.h"

enum trace_sampled_process_flag {
    TRACE_SAMPLED_ENDED = 1 << 0,      // or is no longer sampled
    TRACE_SAMPLED_EXECUTED = 1 << 1,   // it ended by executing another program
    TRACE_SAMPLED_FORKED = 1 << 2,     // a copy of its parent
    TRACE_SAMPLED_SUPERSEDED = 1 << 3, // by a trace of its own
};

// Followed by the arguments, each ended by a NUL. The segment's `thread` is the process's number,
// from 1. Its modules' segments have that number there too.
struct trace_sampled_process {
    struct trace_segment segment;
    uint64_t seal;
    uint32_t flags;
    uint32_t count; // of the processes that it stands for: see docs/any-program.md
    uint32_t pid, parent_pid;
    uint64_t kernel_start_time; // or 0
    uint64_t start_ticks;       // by CLOCK_MONOTONIC, as are its threads' moments
    uint64_t start_unix_ns;
    uint32_t arguments_size;
    uint32_t reserved;
};

_Static_assert(sizeof(struct trace_sampled_process) == 72, "released layout");

// `flags` and `count` change, so the seal is of what follows them.
static inline uint64_t trace_sampled_process_seal(const struct trace_sampled_process *process)
{
    size_t skipped = offsetof(struct trace_sampled_process, pid);

    return trace_seal(trace_hash(TRACE_HASH_SEED, (const char *)process + skipped,
                                 process->segment.size - skipped));
}

#endif
