// Takes a name for a trace without writing through a link, and without harming another trace.
//
// A trace is always a new inode, locked for as long as it is open or mapped. Used by one thread at
// a time. Functions return a descriptor or a negative error.
#ifndef CPROF_STORE_CLAIM_H
#define CPROF_STORE_CLAIM_H

#include "runtime/os/text.h"
#include "trace_format.h"

// -EEXIST if the name is taken.
int claim_new(const struct text *path, int mode);

typedef bool trace_judge(const struct trace_header *header);

// Moves what is at `path`, with its run's files, to ".old". -EBUSY if that run is still being
// written, or `is_spared`, which may be NULL; -ENODEV for a device, a pipe or a socket.
int claim_replacing(const struct text *path, int mode, trace_judge *is_spared);

// Adds ".RUN." to a first file's name: the start of the names of its run's other files.
void claim_add_run_suffix(struct text *path, uint64_t run_id);

// Whether `path` is a regular file that starts with a trace's header.
bool claim_read_header(const char *path, struct trace_header *header);
bool claim_read_open_header(int descriptor, struct trace_header *header);

// -ENODEV for anything but a regular file, a link to one included.
int claim_open_regular(const char *path, int flags);

// The number in "/dev/fd/3", "/dev/stdout", "-" and the like, or -1.
int claim_descriptor_named(const char *path);

// Whether it is a FIFO of this user's or of root's.
bool claim_is_fifo(const char *path);

// Whether a process holds the file as its trace.
bool claim_is_written(int descriptor);

// Whether it is certain that none does: a file system without locks cannot tell.
bool claim_is_abandoned(int descriptor);

// Returns 0 or a negative error.
int claim_move_to_old(const struct text *path);

// Visits all that is in `file`'s directory, until a visit does not return 0. Visits cannot nest.
typedef int neighbour_visitor(const struct text *path, void *context);
int claim_visit_neighbours(const char *file, neighbour_visitor *visit, void *context);

#endif
