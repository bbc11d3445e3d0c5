// Takes a name for a trace without writing through a link, and without harming another trace.
//
// A trace is always a new inode, locked for as long as it is open or mapped. Used while a process
// starts, by one thread at a time. Functions return a descriptor or a negative error.
#ifndef CPROF_STORE_CLAIM_H
#define CPROF_STORE_CLAIM_H

#include "runtime/os/text.h"
#include "trace_format.h"

// -EEXIST if the name is taken.
int claim_new(const struct text *path, int mode);

// Moves what is at `path`, with its run's files, to ".old". -EBUSY if that run is still being
// written; -ENODEV for a device, a pipe or a socket.
int claim_replacing(const struct text *path, int mode);

// Adds ".RUN." to a first file's name: the start of the names of its run's other files.
void claim_add_run_suffix(struct text *path, uint64_t run_id);

// Whether `path` is a regular file that starts with a trace's header.
bool claim_read_header(const char *path, struct trace_header *header);

#endif
