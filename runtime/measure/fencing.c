#include "runtime/measure/fencing.h"

enum {
    TIMED_FENCES = 512,
    STALL_NS = 30, // beyond an idle fence: longer than a function's last few instructions take
    ROUNDS_REMEMBERED = 32, // a round sees little of a server's work, so many are averaged
    // Of stalls in a round. Fences start where stalls come to a tenth of what they would cost.
    START_NS = 600,
    STOP_NS = 400,
    MOST_NS = 2400, // so that a long phase of stalls is soon forgotten
};

static int64_t ticks_in(uint64_t ns)
{
    return (int64_t)clock_ticks_in(ns) / 1000;
}

// Of two reads of the counter with a fence between them, and nothing to wait for.
static uint32_t idle_ticks(void)
{
    enum { TRIES = 16 };
    uint64_t sum = 0, longest = 0;

    for (int i = 0; i <= TRIES; i++) {
        arch_fence();
        uint64_t before = arch_counter();

        arch_fence();
        uint64_t ticks = arch_counter() - before;

        sum += ticks;
        longest = ticks > longest ? ticks : longest;
    }
    return (uint32_t)((sum - longest) / TRIES);
}

void fencing_start(struct fencing *fencing)
{
    *fencing = (struct fencing){0};
    hot.fence = FENCE_ALWAYS;
    hot.fences_to_time = TIMED_FENCES;
}

void fencing_decide(struct fencing *fencing)
{
    // Where hooks are this few, fences cost next to nothing.
    bool are_few = hot.fences_to_time > 0;

    if (!are_few) {
        fencing->rounds += fencing->rounds < ROUNDS_REMEMBERED;
        fencing->stalled += (hot.stalled - fencing->stalled) / fencing->rounds;
        if (fencing->stalled > ticks_in(MOST_NS))
            fencing->stalled = ticks_in(MOST_NS);
        fencing->is_needed = fencing->stalled >= ticks_in(fencing->is_needed ? STOP_NS : START_NS);
    }
    hot.fence = fencing->is_needed || are_few ? FENCE_ALWAYS : FENCE_NEVER;
}

void fencing_begin_timing(void)
{
    uint32_t idle = idle_ticks();

    // Timing adds a read of the counter, which takes about half of that, and maybe the fence.
    hot.timing_cost = hot.fence == FENCE_NEVER ? idle : idle / 2;
    hot.least_stall = idle + (uint32_t)ticks_in(STALL_NS);
    hot.stalled = 0;
    hot.fences_to_time = TIMED_FENCES;
    hot.fence_after_timing = hot.fence;
    hot.fence = FENCE_TIMED;
}
