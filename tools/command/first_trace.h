// Makes the first trace of a run whose first process has no runtime to do that. The sampler fills
// it.
//
// The name is CPROF_OUTPUT's, as in the runtime. Both functions return the trace's descriptor,
// which holds its lock; or -1, after printing why. `path` has PATH_MAX bytes.
#ifndef CPROF_COMMAND_FIRST_TRACE_H
#define CPROF_COMMAND_FIRST_TRACE_H

#include <stdint.h>

// For this process, which is about to execute `program`. Later programs of the run will join it.
int first_trace_create_for_exec(char *const *program, char *path);

// `tid` is any of its threads that is alive.
int first_trace_create_for_running(uint32_t pid, uint32_t tid, char *path);

#endif
