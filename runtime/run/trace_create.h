// Takes a name for a trace without writing through a link, and tells which files are traces.
//
// A trace is always a new inode, locked for as long as it is open or mapped. Functions
// return a descriptor or a negative error.
#ifndef CPROF_RUN_TRACE_CREATE_H
#define CPROF_RUN_TRACE_CREATE_H

#include <sys/stat.h>

#include "runtime/os/text.h"
#include "trace_outcome.h"

// A trace holds its program's arguments, and gives away the address space's layout.
enum { TRACE_FILE_MODE = S_IRUSR | S_IWUSR };

// The header and the two segments that other processes read and write.
enum { FIRST_PAGE_USED = TRACE_OUTCOME_OFFSET + sizeof(struct trace_outcome) };

// Where a process with this one's limits keeps its trace open, if the number was free.
int trace_file_usual_descriptor(void);

// -EEXIST if the name is taken.
int trace_create(const struct text *path);

// False if another process holds the file. A file system without locks counts as success: better a
// trace than none.
bool trace_file_lock(int descriptor);

bool trace_file_is_still_at(int descriptor, const char *path);

// As lstat. Returns 0 or a negative error.
int path_look_at(const char *path, struct stat *status);

// ".RUN.", which follows a first file's name in the names of its run's other files.
struct run_infix {
    char text[19];
};

struct run_infix run_infix(uint64_t run_id);

// Whether `path` is a regular file that starts with a trace's header.
bool trace_file_read_header(const char *path, struct trace_header *header);
bool trace_file_read_open_header(int descriptor, struct trace_header *header);

// Zeros if the trace has none.
struct trace_outcome trace_file_read_outcome(int descriptor);

// Whether the trace has no call, no later process and hardly any samples: that of a shell, say,
// that was asked to run a program which does not exist.
bool trace_file_run_is_empty(int descriptor, const struct trace_header *header);

// -ENODEV for anything but a regular file, a link to one included.
int path_open_regular(const char *path, int flags);

// The number in "/dev/fd/3", "/dev/stdout", "-" and the like, or -1.
int path_descriptor(const char *path);

// Whether it is a FIFO of this user's or of root's.
bool path_is_fifo(const char *path);

// Whether a process holds the file as its trace.
bool trace_file_is_written(int descriptor);

// Whether the sampler in `cprof run` is writing processes that have no trace into this one.
bool trace_file_has_sampler(int descriptor);

// Whether a process holds it, or its first process is alive and being sampled into it.
bool trace_file_name_is_written(const char *path);

// Whether it is certain that none does: a file system without locks cannot tell.
bool trace_file_is_abandoned(int descriptor);

// Visits all that is in `file`'s directory, until a visit does not return 0. One thread at a
// time may call, and visits cannot nest.
typedef int neighbour_visitor(const struct text *path, void *context);
int path_visit_neighbours(const char *file, neighbour_visitor *visit, void *context);

#endif
