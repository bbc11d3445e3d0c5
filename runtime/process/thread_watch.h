// Brings threads that run no hook to the sampler. Each gets a timer on its CPU time, at whose first
// tick it starts recording as it would at a hook. A thread that stays idle costs only that timer.
//
// A thread is found as it starts, by the wrapper of pthread_create, or else in /proc. Any thread
// may call, with signals blocked, and the process need not have a trace yet.
#ifndef CPROF_PROCESS_THREAD_WATCH_H
#define CPROF_PROCESS_THREAD_WATCH_H

#include "runtime/os/cpu_timer.h"

// Since when a thread has been watched: by CLOCK_MONOTONIC, or 0 if it was not; and by its own
// clock.
struct watch_start {
    uint64_t ns, cpu_ns;
};

// What pthread_create was given.
struct thread_routine {
    void *(*function)(void *);
    void *argument;
};

// Once. `handler` gets the ticks.
void thread_watch_prepare(timer_handler *handler);

// Watches all present and later threads, until the second is called.
void thread_watch_begin(void);
void thread_watch_stop(void);

// Signals need not be blocked.
bool thread_watch_is_on(void);

// Looks for threads that no wrapper saw.
void thread_watch_search(void);

// Keeps a routine for a thread that is about to start; NULL if there is no memory. That thread
// calls the second function, or if it does not start, its creator calls the third.
struct thread_routine *thread_watch_expect(struct thread_routine routine);
struct thread_routine thread_watch_arrive(struct thread_routine *expected);
void thread_watch_cancel(struct thread_routine *expected);

// The calling thread starts recording, and needs the watch no longer.
struct watch_start thread_watch_release(void);

// In a forked child, at once, with signals as they are. Its thread is watched if `in_any_case`,
// too.
void thread_watch_note_fork(bool in_any_case);

#endif
