// The bytes between the heap's size and its peak are headroom. An allocation that finds too little
// of it sets a new peak.
//
// One count of it would pass from processor to processor at every allocation. So a busy shard is
// opened: it borrows some headroom, and works under its own latch until that runs out. A peak is
// set only with every shard closed, when no row can change.
#include "runtime/heap/peak_tracker.h"

#include <string.h>

#include "runtime/hot/hot.h"
#include "runtime/os/threading.h"
#include "runtime/store/first_page.h"

enum {
    CHANGES_BEFORE_OPENING = 32,
    SPINS = 256,
    NAP_NS = 50000,
    NAPS_BEFORE_TAKING_OVER = 20000,
};

// A lock that is held with signals allowed. Its holder may therefore come to it again in a handler,
// or jump out and never release it; neither may stop the program.
struct latch {
    const void *holder;
};

struct shard {
    _Alignas(2 * TRACE_ALIGNMENT) struct latch latch;
    uint64_t headroom;
    bool is_open; // changes under both latches
    unsigned changes;
};

static struct tracker {
    struct shard shards[PEAK_SHARDS];
    struct latch latch; // covers the closed shards
    uint64_t headroom;
    uint32_t open_shards;
} tracker;

void peak_tracker_start(void)
{
    memset(&tracker, 0, sizeof tracker);
}

HOT_INLINE bool latch_try(struct latch *latch)
{
    const void *nobody = NULL;

    return __atomic_compare_exchange_n(&latch->holder, &nobody, &hot, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

static void latch_wait(struct latch *latch)
{
    const void *last = NULL;

    for (unsigned looks = 0; looks < SPINS + NAPS_BEFORE_TAKING_OVER; looks++) {
        const void *holder = __atomic_load_n(&latch->holder, __ATOMIC_RELAXED);

        if (holder == &hot || (holder == NULL && latch_try(latch)))
            return;
        if (holder != last && looks > SPINS)
            looks = SPINS;
        last = holder;
        if (looks < SPINS)
            threading_relax();
        else
            threading_nap(NAP_NS);
    }
    __atomic_store_n(&latch->holder, &hot, __ATOMIC_SEQ_CST);
}

HOT_INLINE void latch_acquire(struct latch *latch)
{
    if (UNLIKELY(!latch_try(latch)))
        latch_wait(latch);
}

HOT_INLINE void latch_release(struct latch *latch)
{
    __atomic_store_n(&latch->holder, NULL, __ATOMIC_RELEASE);
}

// The stores are ordered so that a process killed between any two leaves a true peak.
HOT_INLINE void apply(struct trace_row *row, struct peak_change change)
{
    volatile struct trace_heap_values *values = &row->heap;
    uint64_t peaks = __atomic_load_n(&store_first_page.header.heap_peaks, __ATOMIC_RELAXED);

    if (values->peak_number != peaks) {
        values->peak_bytes = values->live_bytes;
        values->peak_number = peaks;
    }
    if (change.blocks != 0) {
        values->count += change.blocks;
        values->bytes += change.bytes;
    }
    values->live_bytes += change.taken - change.given;
}

static void close_shards(uint32_t shards)
{
    for (; shards != 0; shards &= shards - 1) {
        unsigned index = (unsigned)__builtin_ctz(shards);
        struct shard *shard = &tracker.shards[index];

        latch_acquire(&shard->latch);
        tracker.headroom += shard->headroom;
        shard->headroom = 0;
        shard->changes = 0;
        __atomic_store_n(&shard->is_open, false, __ATOMIC_RELAXED);
        latch_release(&shard->latch);
        tracker.open_shards &= ~(UINT32_C(1) << index);
    }
}

static void open_shard(unsigned index)
{
    struct shard *shard = &tracker.shards[index];

    latch_acquire(&shard->latch);
    shard->headroom = tracker.headroom - tracker.headroom / 2;
    tracker.headroom /= 2;
    __atomic_store_n(&shard->is_open, true, __ATOMIC_RELAXED);
    latch_release(&shard->latch);
    tracker.open_shards |= UINT32_C(1) << index;
}

// Returns whether it set a peak, which needs all shards to be closed.
HOT_INLINE bool settle(struct trace_row *row, struct peak_change change)
{
    uint64_t *peaks = &store_first_page.header.heap_peaks;
    bool is_peak = change.taken + change.wins_ties > tracker.headroom;

    apply(row, change);
    tracker.headroom = is_peak ? 0 : tracker.headroom + change.given - change.taken;
    if (is_peak)
        __atomic_store_n(peaks, *peaks + 1, __ATOMIC_RELEASE);
    return is_peak;
}

HOT_INLINE bool settle_in_shard(struct shard *shard, struct trace_row *row,
                                struct peak_change change)
{
    if (!__atomic_load_n(&shard->is_open, __ATOMIC_RELAXED))
        return false;
    latch_acquire(&shard->latch);
    bool fits = shard->is_open && change.taken + change.wins_ties <= shard->headroom;

    if (fits) {
        apply(row, change);
        shard->headroom += change.given - change.taken;
    }
    latch_release(&shard->latch);
    return fits;
}

HOT_INLINE void enter(unsigned index, struct trace_row *row, struct peak_change change)
{
    struct shard *shard = &tracker.shards[index];

    if (threading_is_alone() && tracker.open_shards == 0) {
        settle(row, change);
        return;
    }
    if (settle_in_shard(shard, row, change))
        return;
    latch_acquire(&tracker.latch);
    if (shard->is_open)
        close_shards(UINT32_C(1) << index);
    if (change.taken + change.wins_ties > tracker.headroom && tracker.open_shards != 0)
        close_shards(tracker.open_shards);
    if (settle(row, change))
        shard->changes = 0;
    else if (++shard->changes >= CHANGES_BEFORE_OPENING)
        open_shard(index);
    latch_release(&tracker.latch);
}

void peak_tracker_allocate(struct trace_row *row, unsigned shard, uint64_t size)
{
    enter(shard, row, (struct peak_change){.taken = size, .blocks = 1, .bytes = (int64_t)size});
}

void peak_tracker_free(struct trace_row *row, unsigned shard, uint64_t size)
{
    enter(shard, row, (struct peak_change){.given = size});
}

void peak_tracker_change(struct trace_row *row, unsigned shard, struct peak_change change)
{
    enter(shard, row, change);
}
