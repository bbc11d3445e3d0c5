// In light mode, a thread that runs no hook has no timer. So that its CPU time does not vanish, one
// segment holds what the process has used beyond its known threads. Signals must be blocked.
#ifndef CPROF_PROCESS_OTHER_THREADS_H
#define CPROF_PROCESS_OTHER_THREADS_H

#include <stdbool.h>
#include <stdint.h>

void other_threads_start_process(void);

// A known thread's `cpu_ns` has changed by this much.
void other_threads_leave_out(int64_t cpu_ns);

// Reads the process's clock; unless `is_urgent`, only as often as is cheap. The time between two
// readings counts only if no pause of the process lies there.
void other_threads_refresh(bool is_urgent);

#endif
