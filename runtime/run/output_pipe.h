// The pipe, FIFO or inherited descriptor that a run writes its traces to, in place of files.
//
// It is known by its inode, since a program may give any number to something else. The first
// process keeps it at a high descriptor, which its descendants inherit. Callers hold the store's
// lock, or are starting the process. Functions return 0 or a negative error.
#ifndef CPROF_RUN_OUTPUT_PIPE_H
#define CPROF_RUN_OUTPUT_PIPE_H

#include "runtime/os/text.h"

struct output_pipe {
    bool is_chosen;
    uint64_t device, inode; // both 0 if the run's first process could not open it
    uint64_t descriptor;    // where this process, or its parent, last had it
};

extern struct output_pipe output_pipe;

// In a run's first process. Waits a little for a FIFO's reader. -ENOTTY for a terminal or the like.
int output_pipe_open(const char *path);

// In any process, before writing: finds it again if the program has closed it.
int output_pipe_find(const char *path);

// Writes all of the bytes or, with -EAGAIN, none. If it `waits`, it gives up only on a reader that
// has stalled for long, or for a signal that asks the program to end.
int output_pipe_write(const void *bytes, size_t size, bool waits);

#endif
