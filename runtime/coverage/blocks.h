// Counts the blocks of code that run, in the trace itself.
//
// Each running thread has counters of its own, so counting takes no lock. A thread that is gone
// leaves them to a later one.
#ifndef CPROF_COVERAGE_BLOCKS_H
#define CPROF_COVERAGE_BLOCKS_H

#include "runtime/hot/hot.h"
#include "trace_coverage.h"

struct block_slot {
    uintptr_t site; // 0 if it is free
    struct trace_block *block;
};

// An open hash table, at most half full. It is never freed: a hook that a signal has interrupted
// may still be reading it.
struct block_map {
    uint64_t mask;
    struct block_slot slots[];
};

struct hot_blocks {
    uint64_t epoch; // as it was when `map` was last brought up to date, or 0
    struct block_map *map;
    struct block_counters *counters;
};

extern HIDDEN THREAD_LOCAL struct hot_blocks hot_blocks;

HOT_INLINE uint64_t blocks_hash(uintptr_t site)
{
    return site * TRACE_HASH_SEED >> 32;
}

// `site` is the return address of the block's hook. Returns whether it has been counted.
// The process must have started, so that the epoch is not 0.
HOT_INLINE bool blocks_count_quickly(uintptr_t site)
{
    uint64_t present = hot_epoch(), mode = present ^ hot.key;

    if (UNLIKELY(hot_blocks.epoch != present || mode >= MODE_LIMIT || mode_is_paused(mode)))
        return false;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    const struct block_map *map = __atomic_load_n(&hot_blocks.map, __ATOMIC_RELAXED);

    for (uint64_t index = blocks_hash(site);; index++) {
        const struct block_slot *slot = &map->slots[index & map->mask];

        if (LIKELY(slot->site == site)) {
            __atomic_signal_fence(__ATOMIC_SEQ_CST);
            slot->block->count++;
            return true;
        }
        if (slot->site == 0)
            return false;
    }
}

// Any thread or signal handler may call, at any time.
void blocks_count(uintptr_t site);

#endif
