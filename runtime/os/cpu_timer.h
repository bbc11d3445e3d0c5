// A POSIX timer on a thread's CPU time, which interrupts that thread.
//
// Its signal is the one that glibc keeps for cancelling threads. glibc lets no program block it,
// wait for it or handle it, so it is never pending when a system call begins, and the program never
// sees it. Cancellation's own signals are passed on to glibc's handler.
#ifndef CPROF_OS_CPU_TIMER_H
#define CPROF_OS_CPU_TIMER_H

#include <signal.h>

#include "runtime/os/seccomp.h"
#include "runtime/os/system.h"

// Runs on the interrupted stack, unless the program's language allows no handler there.
typedef void timer_handler(struct registers interrupted);

// Returns the timer's id plus one, or 0 if there can be none. All timers have one handler.
int cpu_timer_start(int tid, uint64_t hz, timer_handler *handler);

// Makes `*timer` 0, if it is not already.
void cpu_timer_stop(int *timer);

// Takes the signal back from glibc, which installs its handler at the first pthread_cancel.
void cpu_timer_keep_signal(void);

// Whether any thread has had a timer.
bool cpu_timer_is_used(void);

// Adds the signal to a handler's mask, or takes it out. libc's functions refuse to.
void cpu_timer_set_masked(sigset_t *mask, bool masked);

// For a jump that may leave such a handler, and not restore the thread's mask.
void cpu_timer_unmask(void);

// Before a filter is installed: has the signal ignored, if the filter forbids a handler to return.
void cpu_timer_mind_filter(const struct seccomp_filter *filter);

#endif
