#include "runtime/run/snapshot_turns.h"

#include "runtime/os/clock.h"

uint64_t snapshot_claim_turn(struct trace_control *counter, uint64_t interval_ns)
{
    // Nobody may overtake a slow taker, or the numbers would be out of order. But it may be killed.
    enum { LONGEST_TURN_NS = 1000000000 };
    uint64_t now = clock_read_ns(CLOCK_MONOTONIC);
    uint64_t due = __atomic_load_n(&counter->next_snapshot_ns, __ATOMIC_SEQ_CST);
    uint64_t held_ns = due != 0 && interval_ns < LONGEST_TURN_NS ? LONGEST_TURN_NS : interval_ns;
    bool is_claimed =
        now >= due && __atomic_compare_exchange_n(&counter->next_snapshot_ns, &due, now + held_ns,
                                                  false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);

    return is_claimed && due != 0 ? now : 0;
}

// However long copying takes, the program gets as much time again.
void snapshot_end_turn(struct trace_control *counter, uint64_t interval_ns, uint64_t began)
{
    uint64_t twice_ns = 2 * (clock_read_ns(CLOCK_MONOTONIC) - began);

    __atomic_store_n(&counter->next_snapshot_ns,
                     began + (twice_ns > interval_ns ? twice_ns : interval_ns), __ATOMIC_SEQ_CST);
}

uint64_t snapshot_next_turn(const struct trace_control *counter, uint64_t interval_ns)
{
    uint64_t next = __atomic_load_n(&counter->next_snapshot_ns, __ATOMIC_SEQ_CST);
    uint64_t latest = clock_read_ns(CLOCK_MONOTONIC) + interval_ns;

    return next < latest ? next : latest;
}
