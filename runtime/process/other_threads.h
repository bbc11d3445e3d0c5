// The CPU time that the process has used beyond its recording threads: before their first hooks,
// and in threads that have run none and that no timer found. So that it does not vanish, one
// segment holds it, as a thread with no tid. Signals must be blocked.
#ifndef CPROF_PROCESS_OTHER_THREADS_H
#define CPROF_PROCESS_OTHER_THREADS_H

#include <stdbool.h>
#include <stdint.h>

// For a new trace. So much of the process's clock is none of the program's time.
void other_threads_start_process(uint64_t cpu_ns);

// This much more of the process's clock is accounted for, as by a known thread's `cpu_ns`.
void other_threads_leave_out(int64_t cpu_ns);

// Whether there may be more to show. It reads the process's clock only as often as is cheap.
bool other_threads_may_have_run(void);

// Call it once the known threads' clocks have been read, which took since `began`. The time between
// two readings counts only if no pause of the process lies there. Returns whether it was
// enough to look for its threads.
bool other_threads_refresh(uint64_t began);

#endif
