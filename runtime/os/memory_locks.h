// mlockall for the program's memory alone: the runtime's must not use up the user's limit.
#ifndef CPROF_OS_MEMORY_LOCKS_H
#define CPROF_OS_MEMORY_LOCKS_H

// Makes that system call for the program, and returns the kernel's result. `trace` is an address
// at which the trace file is mapped, if it is.
long memory_lock_all(int flags, const void *trace);

#endif
