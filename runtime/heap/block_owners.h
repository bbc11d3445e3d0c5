// Whose a block is: the row that counts it, as the tables of blocks keep that.
//
// Any thread or signal handler may call.
#ifndef CPROF_HEAP_BLOCK_OWNERS_H
#define CPROF_HEAP_BLOCK_OWNERS_H

#include "runtime/heap/blocks.h"
#include "runtime/heap/peak_tracker.h"
#include "runtime/probes/startup.h"

// An owner is, from the top: an era, a row's address without its zeros, and a shard.
enum {
    ROW_ZEROS = 6,
    ERA_SHIFT = BLOCK_ADDRESS_BITS - ROW_ZEROS + PEAK_SHARD_BITS,
};

struct ownership {
    bool started;        // rows may be asked for
    bool misses_blocks;  // a table had no room for one
    unsigned generation; // of the trace that the peak tracker is for
    uint64_t era; // tells this process's rows from those of the processes that it forked from
};

extern HIDDEN struct ownership ownership;
extern HIDDEN THREAD_LOCAL unsigned owners_thread_number;

// The process has a new trace, in which no block that exists is counted.
void owners_start(void);

// A table has no room for a block.
void owners_note_missed_block(void);

void owners_number_thread(void);

HOT_INLINE unsigned own_shard(void)
{
    if (UNLIKELY(owners_thread_number == 0))
        owners_number_thread();
    return owners_thread_number % PEAK_SHARDS;
}

HOT_INLINE uint64_t owner_of(const struct trace_row *row, unsigned shard)
{
    return ownership.era << ERA_SHIFT | (uintptr_t)row >> ROW_ZEROS << PEAK_SHARD_BITS | shard;
}

// NULL unless the block is counted in this process's trace.
HOT_INLINE struct trace_row *row_of(uint64_t owner)
{
    if (!generation_is_current(ownership.generation) ||
        (owner & SLOT_OWNER) >> ERA_SHIFT != ownership.era)
        return NULL;
    return (struct trace_row *)(low_bits(owner, ERA_SHIFT) >> PEAK_SHARD_BITS << ROW_ZEROS);
}

HOT_INLINE unsigned shard_of(uint64_t owner)
{
    return owner % PEAK_SHARDS;
}

HOT_INLINE uint8_t own_stamp(void)
{
    return (uint8_t)(ownership.era + 1);
}

#endif
