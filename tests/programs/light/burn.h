// For programs whose functions use known amounts of CPU time.
#ifndef BURN_H
#define BURN_H

#include <time.h>

#ifdef __clang__
#define APART __attribute__((noinline, disable_tail_calls))
#else
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif
#define IN_CALLER static inline __attribute__((always_inline, no_instrument_function))

IN_CALLER long ms_by(clockid_t clock)
{
    struct timespec time;

    clock_gettime(clock, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

// Repeats a statement. The CPU clock is read seldom: a reading lets the scheduler preempt the
// thread between two of the kernel's ticks, and on a crowded machine it could then miss them all.
#define FOR_CPU_MS(ms)                                                                             \
    for (long end = ms_by(CLOCK_THREAD_CPUTIME_ID) + (ms), left;                                   \
         (left = end - ms_by(CLOCK_THREAD_CPUTIME_ID)) > 0;)                                       \
        for (long soonest = ms_by(CLOCK_MONOTONIC) + left; ms_by(CLOCK_MONOTONIC) < soonest;)

// Nearly all of it is the calling function's self time, outside the kernel.
IN_CALLER void burn(long ms)
{
    FOR_CPU_MS(ms)
    {
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("");
    }
}

#endif
