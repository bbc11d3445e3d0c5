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

// CLOCK_MONOTONIC at the counter's cost, for one thread: it reads that clock now and then, and the
// counter in between. It never goes back. All zeros is new.
struct steady_clock {
    uint64_t counter, ns; // at the latest reading of both
    uint64_t span;        // of the counter, for which that serves; or 0
    uint64_t rate;        // nanoseconds for each 2^32 of the counter
    uint64_t latest;
    uint64_t origin_counter, origin_ns; // an earlier reading, from which the rate is measured
};

// Lets such clocks use the counter, if the wish allows that. After clock_choose.
void steady_clocks_prepare(enum clock_wish wish);

uint64_t steady_clock_set(struct steady_clock *clock);

static inline uint64_t steady_clock_read(struct steady_clock *clock)
{
    uint64_t elapsed = clock->span != 0 ? arch_counter() - clock->counter : 0;
    uint64_t ns =
        elapsed < clock->span ? clock->ns + (elapsed * clock->rate >> 32) : steady_clock_set(clock);

    return clock->latest = ns > clock->latest ? ns : clock->latest;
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
