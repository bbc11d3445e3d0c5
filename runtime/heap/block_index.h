// The live blocks in order of address, for finding the one that a pointer points into.
#ifndef CPROF_HEAP_BLOCK_INDEX_H
#define CPROF_HEAP_BLOCK_INDEX_H

#include "runtime/heap/pages.h"
#include "trace_format.h"

struct live_block {
    uintptr_t start;
    uint64_t size : 48;
    uint64_t slack : 16;   // further bytes that malloc_usable_size has granted
    struct trace_row *row; // NULL if it is not counted
    uint32_t holding;      // 0 until the scan reaches it
    uint32_t next;         // for the scan's own use
};

// How to read the table of blocks.
struct owners {
    struct trace_row *(*row_of)(uint64_t owner); // NULL for a block that is not counted
    uint8_t stamp;                               // of this process, and of few of its ancestors
    bool is_glibc;                               // the allocator
};

struct block_index {
    BUFFER(struct live_block) blocks;
    const struct owners *owners;
    struct pages *pages;
    bool only_counted;
    uintptr_t lowest, span;  // of the addresses in blocks
    size_t counted;          // blocks that have a row
    uint64_t bytes_left_out; // about
    size_t last_found;
};

// The world must be stopped. Of the blocks that are not counted, it leaves out all if
// `only_counted`, and else those on pages that `pages` passes over. False if memory has run out.
bool block_index_build(struct block_index *live, const struct owners *owners, struct pages *pages,
                       bool only_counted);

static inline uintptr_t block_end(const struct live_block *block)
{
    return block->start + block->size + block->slack;
}

// How many blocks start at `address` or before it.
size_t block_index_rank(struct block_index *live, uintptr_t address);

// NULL if it points into none. An empty block counts as one byte long.
static inline struct live_block *block_index_find(struct block_index *live, uintptr_t pointer)
{
    if (pointer - live->lowest >= live->span)
        return NULL;
    struct live_block *block = &live->blocks.items[block_index_rank(live, pointer) - 1];

    return pointer < block_end(block) || pointer == block->start ? block : NULL;
}

#endif
