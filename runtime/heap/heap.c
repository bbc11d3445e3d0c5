// Follows every block, and counts those that have a row.
//
// A block without one (allocated while paused, by the runtime, or by a parent process) is followed
// too, because it may hold the only pointer to one that is counted.
#include <limits.h>
#include <linux/futex.h>
#include <string.h>

#include "runtime/heap/block_owners.h"
#include "runtime/heap/bypasses.h"
#include "runtime/heap/leaks.h"
#include "runtime/heap/mappings.h"
#include "runtime/heap/pools.h"
#include "runtime/os/text.h"
#include "runtime/os/threading.h"
#include "runtime/probes/entries.h"
#include "runtime/probes/row_lookup.h"
#include "runtime/probes/unseen.h"
#include "runtime/probes/unwinding.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

enum { MOVE_PATIENCE_MILLISECONDS = 1000 };

static struct heap {
    struct heap_setup setup;
    int moves_are_held;
    bool has_measured_blocks;
} heap;

// The blocks that realloc has, by shard. They are in no table, so the scan waits for them.
static struct {
    _Alignas(2 * TRACE_ALIGNMENT) int count;
} moves[PEAK_SHARDS];

HOT_INLINE void release(struct block_entry entry)
{
    struct trace_row *row = row_of(entry.owner);

    if (row != NULL)
        peak_tracker_free(row, shard_of(entry.owner), entry.size);
}

// A pool's blocks end with the memory that they lie in.
HOT_INLINE struct block_entry emptied(uintptr_t address, struct block_entry entry)
{
    if (UNLIKELY(entry.owner & SLOT_POOLED))
        entry.size = pools_empty_chunk(address, entry);
    return entry;
}

HOT_INLINE struct block_entry take(const void *block, bool must_be_known)
{
    struct block_entry entry = blocks_take(&heap_blocks, (uintptr_t)block);

    if (UNLIKELY(entry.owner == 0) && must_be_known && block != NULL && !ownership.misses_blocks)
        bypasses_note(TRACE_UNSEEN_ALLOCATIONS);
    return emptied((uintptr_t)block, entry);
}

HOT_INLINE void add(uintptr_t address, size_t size, const struct caller *caller)
{
    struct leaf *leaf = blocks_leaf(&heap_blocks, address);

    if (UNLIKELY(leaf == NULL) && (leaf = blocks_make_leaf(&heap_blocks, address)) == NULL) {
        owners_note_missed_block();
        return;
    }
    struct trace_row *row = ownership.started ? row_lookup(caller, TRACE_ROW_HEAP, 0) : NULL;
    unsigned shard = own_shard();

    if (row != NULL)
        peak_tracker_allocate(row, shard, size);
    struct block_entry replaced =
        blocks_put(leaf, address, (struct block_entry){owner_of(row, shard), size}, own_stamp());

    if (UNLIKELY(replaced.owner != 0)) {
        release(emptied(address, replaced));
        bypasses_note(TRACE_UNSEEN_FREES);
    }
}

void cprof_hook_heap_allocate(const void *block, size_t size, const struct caller *caller)
{
    uint64_t began = probe_begin_work();

    add((uintptr_t)block, size, caller);
    probe_end_work(began);
}

void cprof_hook_heap_free(const void *block, bool must_be_known)
{
    uint64_t began = probe_begin_work();

    own_shard();
    release(take(block, must_be_known));
    probe_end_work(began);
}

void cprof_hook_heap_measure(const void *block)
{
    uint64_t size, *slot = blocks_find(&heap_blocks, (uintptr_t)block, &size);

    if (slot != NULL)
        __atomic_store_n(slot, *slot | SLOT_MEASURED, __ATOMIC_RELAXED);
    if (!heap.has_measured_blocks)
        heap.has_measured_blocks = true;
}

// A forked child must not wait for its parent's scan.
static bool moves_are_held(void)
{
    return __atomic_load_n(&heap.moves_are_held, __ATOMIC_SEQ_CST) && !hot.inside &&
           generation_is_current(ownership.generation);
}

void cprof_hook_heap_begin_move(struct heap_move *move, const void *old, bool must_be_known)
{
    uint64_t began = probe_begin_work();
    int *count = &moves[own_shard()].count;

    __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST);
    while (UNLIKELY(moves_are_held())) {
        __atomic_fetch_sub(count, 1, __ATOMIC_SEQ_CST);
        SYSTEM(futex, &heap.moves_are_held, FUTEX_WAIT_PRIVATE, true);
        __atomic_fetch_add(count, 1, __ATOMIC_SEQ_CST);
    }
    struct block_entry entry = take(old, must_be_known);

    *move = (struct heap_move){entry.owner, entry.size, ownership.era, old};
    probe_end_work(began);
}

void cprof_hook_heap_end_move(const struct heap_move *move, const void *block, size_t size,
                              bool kept, const struct caller *caller)
{
    uint64_t began = probe_begin_work();
    struct block_entry entry = {move->owner, move->size};

    if (!kept)
        release(entry);
    else if (entry.owner != 0)
        blocks_put(blocks_leaf(&heap_blocks, (uintptr_t)move->block), (uintptr_t)move->block, entry,
                   own_stamp());
    if (block != NULL)
        add((uintptr_t)block, size, caller);
    if (move->era == ownership.era)
        __atomic_fetch_sub(&moves[own_shard()].count, 1, __ATOMIC_SEQ_CST);
    probe_end_work(began);
}

static void start_first(void)
{
    if (!settings.skips_leak_scan)
        leaks_prepare();
    if (heap.setup.rival != NULL)
        WARN("the malloc in ", heap.setup.rival,
             " is found before libcprof_heap's, so only what it passes on is counted. "
             "Put it in a shared library, and link or preload libcprof_heap first.");
}

static void start(bool forked)
{
    if (!forked)
        start_first();
    else if (!settings.skips_leak_scan)
        pages_note_fork();
    owners_start();
    pools_start();
    heap.moves_are_held = false;
    memset(moves, 0, sizeof moves);
    store_note_probe(TRACE_PROBE_HEAP);
    bypasses_start(forked);
}

// Gives up on a move that never ends: a signal handler may have called exit in the middle of it.
static void hold_moves(void)
{
    unsigned waited = 0;

    __atomic_store_n(&heap.moves_are_held, true, __ATOMIC_SEQ_CST);
    for (unsigned shard = 0; shard < PEAK_SHARDS; shard++) {
        while (__atomic_load_n(&moves[shard].count, __ATOMIC_SEQ_CST) > 0 &&
               waited++ < MOVE_PATIENCE_MILLISECONDS)
            threading_nap(1000000);
    }
}

static void let_moves_go(void)
{
    __atomic_store_n(&heap.moves_are_held, false, __ATOMIC_SEQ_CST);
    SYSTEM(futex, &heap.moves_are_held, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void finish(void)
{
    struct heap_setup setup = heap.setup;

    bypasses_review();
    if (settings.skips_leak_scan || ownership.misses_blocks)
        return;
    // Only glibc's blocks show their true sizes. Another allocator's ends are read as roots.
    if (!setup.is_glibc && heap.has_measured_blocks)
        setup.first_break = UINTPTR_MAX;
    hold_moves();
    mappings_hold();
    leaks_find(&setup, &(struct owners){row_of, own_stamp(), setup.is_glibc});
    mappings_let_go();
    let_moves_go();

    uint64_t unscanned = pools_live_bytes();

    if (unscanned != 0)
        unseen_store((struct unseen){TRACE_PROBE_HEAP, TRACE_UNSEEN_POOLS, .bytes = unscanned});
}

uintptr_t cprof_hook_heap_unmap(uintptr_t start, size_t size)
{
    uint64_t began = probe_begin_work();

    pools_forget_range(start, size);
    uintptr_t code = bypasses_unmap(start, size);

    probe_end_work(began);
    return code;
}

void cprof_hook_heap_start(const struct heap_setup *setup)
{
    static struct probe probe = {
        .start = start, .refresh = bypasses_refresh, .review = bypasses_review, .finish = finish};

    heap.setup = *setup;
    bypasses_prepare(setup);
    unwinding_leave_out(setup->wrappers);
    probe_register(&probe);
    __atomic_store_n(&ownership.started, true, __ATOMIC_RELEASE);
}
