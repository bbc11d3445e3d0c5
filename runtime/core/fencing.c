#include "runtime/core/fencing.h"

enum {
    TIMED_FENCES = 256,
    STALL_NS = 40,      // beyond an idle fence: about the shortest wait for main memory
    MEMORY = 4,         // the older timings lose one part in this many at each decision
    START_PERCENT = 15, // of the program's time, spent in stalls
    STOP_PERCENT = 10,
};

// Of two reads of the counter with a fence between them, and nothing to wait for.
static uint64_t idle_ticks(void)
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
    return (sum - longest) / TRIES;
}

void fencing_start(struct fencing *fencing)
{
    *fencing = (struct fencing){.is_needed = true};
    hot.fence = FENCE_ALWAYS;
    hot.fences_to_time = TIMED_FENCES;
}

void fencing_decide(struct fencing *fencing)
{
    // Where hooks are this few, fences cost next to nothing.
    bool are_few = hot.fences_to_time > 0;
    int64_t elapsed = hot.clock_at_fence - fencing->clock_before;

    if (!are_few && elapsed >= 0) {
        fencing->stalled += hot.stalled - fencing->stalled / MEMORY;
        fencing->elapsed += elapsed - fencing->elapsed / MEMORY;
        fencing->is_needed = fencing->stalled * 100 >=
                             fencing->elapsed * (fencing->is_needed ? STOP_PERCENT : START_PERCENT);
    }
    hot.fence = fencing->is_needed || are_few ? FENCE_ALWAYS : FENCE_NEVER;
}

void fencing_begin_timing(struct fencing *fencing)
{
    fencing->clock_before = hot.clock;
    hot.least_stall = (uint32_t)(idle_ticks() + clock_ticks_in(STALL_NS) / 1000);
    hot.stalled = 0;
    hot.fences_to_time = TIMED_FENCES;
    hot.fence_after_timing = hot.fence;
    hot.fence = FENCE_TIMED;
}
