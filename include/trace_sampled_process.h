// A process that has no trace of its own, and whose samples are in its run's first.
// The terms of trace_format.h apply.
#ifndef CPROF_TRACE_SAMPLED_PROCESS_H
#define CPROF_TRACE_SAMPLED_PROCESS_H

#include "trace_format.h"

enum trace_sampled_process_flag {
    TRACE_SAMPLED_ENDED = 1 << 0,      // or is no longer sampled
    TRACE_SAMPLED_EXECUTED = 1 << 1,   // it ended by executing another program
    TRACE_SAMPLED_FORKED = 1 << 2,     // a copy of its parent
    TRACE_SAMPLED_SUPERSEDED = 1 << 3, // its own trace covers this time too: leave it out
};

// It comes before the process's threads and modules. The segment's `thread` is the process's
// number, from 1. Its modules' segments have that number there too, and its threads in `process`.
//
// Followed by the arguments, each ended by a NUL.
struct trace_sampled_process {
    struct trace_segment segment;
    uint64_t seal;  // trace_sampled_process_seal
    uint32_t flags; // of enum trace_sampled_process_flag
    // How many processes it stands for. The later ones ran the same executable, and their threads
    // are among its own.
    uint32_t count;
    uint32_t pid, parent_pid;
    uint64_t kernel_start_time; // as in the header
    uint64_t start_ticks;       // nanoseconds of CLOCK_MONOTONIC, as are its threads' moments
    uint64_t start_unix_ns;     // the time of day then
    uint32_t arguments_size;    // in bytes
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
