// Keeps the trace of a program whose threads come and go from growing with each one's call paths.
//
// Once many threads have ended, a new one takes over the records of an ended one that started in
// the same function, and counts on in them. It still gets a segment of its own for its name and its
// times. Callers hold the lock of thread.c's registry.
#ifndef CPROF_PROCESS_REUSE_H
#define CPROF_PROCESS_REUSE_H

#include "runtime/process/thread.h"

// Offers a thread that is gone. Returns whether it is kept, and so must not be freed.
bool reuse_offer(struct thread *thread);

// A kept thread, with all that is not to be taken over set to zero; or NULL.
struct thread *reuse_take(uintptr_t first_function);

void reuse_start_process(void);

#endif
