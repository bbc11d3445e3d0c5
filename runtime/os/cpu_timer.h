// A POSIX timer on the calling thread's CPU time, for machines without perf events.
//
// It sends SIGURG, which is ignored by default: a stray one, as after an exec, does no harm.
#ifndef CPROF_OS_CPU_TIMER_H
#define CPROF_OS_CPU_TIMER_H

#include <signal.h>

#include "runtime/os/system.h"

typedef void timer_handler(int number, siginfo_t *cause, void *context);

// Returns the timer's id, and takes its signal out of `signals`. Returns -1 if there can be no
// timer, or the program has a handler of its own for the signal.
int cpu_timer_start(uint64_t hz, timer_handler *handler, struct signal_state *signals);

void cpu_timer_stop(int timer);

#endif
