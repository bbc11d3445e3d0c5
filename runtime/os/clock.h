// The clock that times calls, in ticks, and what a tick is worth.
//
// After clock_choose, any thread or signal handler may call the rest.
#ifndef CPROF_OS_CLOCK_H
#define CPROF_OS_CLOCK_H

#include <time.h>

#include "runtime/os/arch.h"

enum clock_wish { CLOCK_WISH_AUTO, CLOCK_WISH_COUNTER, CLOCK_WISH_MONOTONIC };

extern enum trace_clock clock_kind;

void clock_choose(enum clock_wish wish);

// A POSIX clock in nanoseconds, or 0 if it cannot be read.
uint64_t clock_read_ns(clockid_t clock);

// The CPU time of a thread of this process, or 0 if it is gone.
uint64_t clock_thread_cpu_ns(int tid);

static inline uint64_t clock_now(void)
{
    return clock_kind == TRACE_CLOCK_MONOTONIC ? clock_read_ns(CLOCK_MONOTONIC) : arch_counter();
}

// Measured from clock_choose until now, so it grows more exact as the program runs.
uint64_t clock_femtoseconds_per_tick(void);

uint64_t clock_ns_in(uint64_t ticks);
uint64_t clock_ticks_in_ns(uint64_t ns);

// What clock_now gave when CLOCK_MONOTONIC was at `ns`.
uint64_t clock_ticks_at(uint64_t ns);

// `amount` times `part`, divided by `whole`, which is not 0 or less than `part`.
uint64_t share_of(uint64_t amount, uint64_t part, uint64_t whole);

// A rough conversion, for deadlines.
uint64_t clock_ticks_in(uint64_t microseconds);

#endif
