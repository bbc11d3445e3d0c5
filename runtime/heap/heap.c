// Follows every block, and counts those that have a row.
//
// A block without one (allocated while paused, by the runtime, or by a parent process) is followed
// too, because it may hold the only pointer to one that is counted.
#include <limits.h>
#include <linux/futex.h>
#include <string.h>

#include "runtime/heap/blocks.h"
#include "runtime/heap/bypasses.h"
#include "runtime/heap/leaks.h"
#include "runtime/heap/mappings.h"
#include "runtime/heap/peak_tracker.h"
#include "runtime/heap/roots.h"
#include "runtime/os/text.h"
#include "runtime/os/threading.h"
#include "runtime/probes/entries.h"
#include "runtime/probes/row_lookup.h"
#include "runtime/probes/startup.h"
#include "runtime/probes/unwinding.h"
#include "runtime/process/slow_path.h"
#include "runtime/settings/settings.h"
#include "runtime/store/store.h"

// An owner is, from the top: an era, a row's address without its zeros, and a shard.
enum {
    ROW_ZEROS = 6,
    ERA_SHIFT = BLOCK_ADDRESS_BITS - ROW_ZEROS + PEAK_SHARD_BITS,
    ERAS = 1 << (BLOCK_OWNER_BITS - ERA_SHIFT),
    MOVE_PATIENCE_MILLISECONDS = 1000,
};

static struct heap {
    struct heap_setup setup;
    bool started;        // rows may be asked for
    bool misses_blocks;  // the table had no room for one
    unsigned generation; // of the trace that the peak tracker is for
    uint64_t era; // tells this process's rows from those of the processes that it forked from
    unsigned threads;
    int moves_are_held;
    bool has_measured_blocks;
} heap;

// The blocks that realloc has, by shard. They are in no table, so the scan waits for them.
static struct {
    _Alignas(2 * TRACE_ALIGNMENT) int count;
} moves[PEAK_SHARDS];

static THREAD_LOCAL unsigned thread_number;

HOT_INLINE unsigned own_shard(void)
{
    if (UNLIKELY(thread_number == 0)) {
        thread_number = __atomic_add_fetch(&heap.threads, 1, __ATOMIC_RELAXED);
        roots_mark_stack();
    }
    return thread_number % PEAK_SHARDS;
}

HOT_INLINE uint64_t owner_of(const struct trace_row *row, unsigned shard)
{
    return heap.era << ERA_SHIFT | (uintptr_t)row >> ROW_ZEROS << PEAK_SHARD_BITS | shard;
}

// NULL unless the block is counted in this process's trace.
HOT_INLINE struct trace_row *row_of(uint64_t owner)
{
    if ((owner & SLOT_OWNER) >> ERA_SHIFT != heap.era)
        return NULL;
    return (struct trace_row *)(low_bits(owner, ERA_SHIFT) >> PEAK_SHARD_BITS << ROW_ZEROS);
}

HOT_INLINE uint8_t own_stamp(void)
{
    return (uint8_t)(heap.era + 1);
}

HOT_INLINE void release(struct block_entry entry)
{
    struct trace_row *row = generation_is_current(heap.generation) ? row_of(entry.owner) : NULL;

    if (row != NULL)
        peak_tracker_free(row, entry.owner % PEAK_SHARDS, entry.size);
}

static void note_missed_block(void)
{
    struct slow_path pass;

    if (heap.misses_blocks)
        return;
    heap.misses_blocks = true;
    if (generation_is_current(heap.generation) && slow_path_is_possible()) {
        slow_path_mask(&pass);
        store_note_loss(TRACE_LOSS_ROWS, 0);
        slow_path_unmask(&pass);
    }
}

HOT_INLINE struct block_entry take(const void *block, bool must_be_known)
{
    struct block_entry entry = blocks_take((uintptr_t)block);

    if (UNLIKELY(entry.owner == 0) && must_be_known && block != NULL && !heap.misses_blocks)
        bypasses_note(TRACE_UNSEEN_ALLOCATIONS);
    return entry;
}

HOT_INLINE void add(uintptr_t address, size_t size, const struct caller *caller)
{
    struct leaf *leaf = blocks_leaf(address);

    if (UNLIKELY(leaf == NULL) && (leaf = blocks_make_leaf(address)) == NULL) {
        note_missed_block();
        return;
    }
    struct trace_row *row = heap.started ? row_lookup(caller, TRACE_ROW_HEAP, 0) : NULL;
    unsigned shard = own_shard();

    if (row != NULL)
        peak_tracker_allocate(row, shard, size);
    struct block_entry replaced =
        blocks_put(leaf, address, (struct block_entry){owner_of(row, shard), size}, own_stamp());

    if (UNLIKELY(replaced.owner != 0)) {
        release(replaced);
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
    uint64_t size, *slot = blocks_find((uintptr_t)block, &size);

    if (slot != NULL)
        __atomic_store_n(slot, *slot | SLOT_MEASURED, __ATOMIC_RELAXED);
    if (!heap.has_measured_blocks)
        heap.has_measured_blocks = true;
}

// A forked child must not wait for its parent's scan.
static bool moves_are_held(void)
{
    return __atomic_load_n(&heap.moves_are_held, __ATOMIC_SEQ_CST) && !hot.inside &&
           generation_is_current(heap.generation);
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

    *move = (struct heap_move){entry.owner, entry.size, heap.era, old};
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
        blocks_put(blocks_leaf((uintptr_t)move->block), (uintptr_t)move->block, entry, own_stamp());
    if (block != NULL)
        add((uintptr_t)block, size, caller);
    if (move->era == heap.era)
        __atomic_fetch_sub(&moves[own_shard()].count, 1, __ATOMIC_SEQ_CST);
    probe_end_work(began);
}

static bool disown(void *state, uintptr_t address, uint64_t *slot, uint64_t size)
{
    (void)state, (void)address, (void)size;
    __atomic_fetch_and(slot, ~SLOT_OWNER, __ATOMIC_RELAXED);
    return true;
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
    heap.era = (heap.era + 1) % ERAS;
    if (heap.era == 0)
        blocks_each(&(struct block_tour){.visit = disown});
    heap.generation = process.generation;
    heap.moves_are_held = false;
    memset(moves, 0, sizeof moves);
    peak_tracker_start();
    store_note_probe(TRACE_PROBE_HEAP);
    if (heap.misses_blocks)
        store_note_loss(TRACE_LOSS_ROWS, 0);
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
    if (settings.skips_leak_scan || heap.misses_blocks)
        return;
    // Only glibc's blocks show their true sizes. Another allocator's ends are read as roots.
    if (!setup.is_glibc && heap.has_measured_blocks)
        setup.first_break = UINTPTR_MAX;
    hold_moves();
    mappings_hold();
    leaks_find(&setup, &(struct owners){row_of, own_stamp(), setup.is_glibc});
    mappings_let_go();
    let_moves_go();
}

void cprof_hook_heap_start(const struct heap_setup *setup)
{
    static struct probe probe = {
        .start = start, .refresh = bypasses_refresh, .review = bypasses_review, .finish = finish};

    heap.setup = *setup;
    bypasses_prepare(setup);
    unwinding_leave_out(setup->wrappers);
    probe_register(&probe);
    __atomic_store_n(&heap.started, true, __ATOMIC_RELEASE);
}
