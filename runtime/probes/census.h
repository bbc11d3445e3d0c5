// The live blocks in order of address, for finding the one that a pointer points into.
#ifndef CPROF_PROBES_CENSUS_H
#define CPROF_PROBES_CENSUS_H

#include "runtime/probes/buffer.h"
#include "trace_format.h"

struct live_block {
    uintptr_t start, size;
    struct trace_row *row; // NULL if it is not counted
    uint32_t holding;      // 0 until the scan reaches it
    uint32_t next;         // for the scan's own use
};

// Gives the row for an owner in the table of blocks, or NULL.
typedef struct trace_row *owner_reader(uint64_t owner);

struct census {
    BUFFER(struct live_block) blocks;
    owner_reader *row_of;
    uintptr_t lowest, span; // of the addresses in blocks
    size_t counted;         // blocks that have a row
    size_t last_found;
};

// The world must be stopped. False if memory has run out.
bool census_take(struct census *census, owner_reader *row_of);

// How many blocks start at `address` or before it.
size_t census_rank(struct census *census, uintptr_t address);

// NULL if it points into none. An empty block counts as one byte long.
static inline struct live_block *census_find(struct census *census, uintptr_t pointer)
{
    if (pointer - census->lowest >= census->span)
        return NULL;
    struct live_block *block = &census->blocks.items[census_rank(census, pointer) - 1];

    return pointer - block->start < block->size || pointer == block->start ? block : NULL;
}

#endif
