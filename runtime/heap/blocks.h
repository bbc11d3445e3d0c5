// Live blocks, by address: the heap's, and those that pools report.
//
// An address has a slot of its own, and belongs to one thread between the allocator and the
// program. So there is no lock, and a signal or a fork at any instruction leaves the table whole.
#ifndef CPROF_HEAP_BLOCKS_H
#define CPROF_HEAP_BLOCKS_H

#include "runtime/os/arch.h"

enum {
    BLOCK_OWNER_BITS = 51,
    SLOT_DETAIL_SHIFT = BLOCK_OWNER_BITS + 2,
    BLOCK_ADDRESS_BITS = 48,
    // A leaf covers a region, with a slot for each grain and one for each stretch. A block that is
    // as long as a stretch takes the stretch's slot, so that large blocks touch little memory.
    GRAIN_BITS = 4,
    STRETCH_BITS = 10,
    REGION_BITS = 24,
    BRANCH_BITS = 16,
    GRAINS_IN_GROUP = 512,
    STRETCHES_IN_PAGE = 256,
};

// A slot holds the owner; a bit for whether the program has asked malloc_usable_size about it; one
// that pools.c explains; and the size or the place in the stretch. The top bit marks it as taken,
// and keeps it from looking like a pointer.
#define SLOT_TAKEN (UINT64_C(1) << 63)
#define SLOT_MEASURED (UINT64_C(1) << BLOCK_OWNER_BITS)
#define SLOT_POOLED (SLOT_MEASURED << 1)
#define SLOT_OWNER (SLOT_MEASURED - 1)

struct block_entry {
    uint64_t owner; // BLOCK_OWNER_BITS of the caller's, with the SLOT_ bits; 0 if there is no block
    uint64_t size;
};

struct leaf {
    uint64_t grains[1 << (REGION_BITS - GRAIN_BITS)];
    struct stretch_slot {
        uint64_t slot, inverted_size;
    } stretches[1 << (REGION_BITS - STRETCH_BITS)];
    // For each page of slots, the stamp of the last block that was put there; 0 if none was.
    uint8_t stamps[(1 << (REGION_BITS - GRAIN_BITS)) / GRAINS_IN_GROUP];
    uint8_t stretch_stamps[(1 << (REGION_BITS - STRETCH_BITS)) / STRETCHES_IN_PAGE];
};

struct branch {
    struct leaf *leaves[1 << BRANCH_BITS];
};

enum { TRUNK_BITS = BLOCK_ADDRESS_BITS - REGION_BITS - BRANCH_BITS };

// Addresses within a grain have trees of their own, which few allocators need.
struct block_table {
    struct branch *branches[1 << GRAIN_BITS][1 << TRUNK_BITS];
};

extern HIDDEN struct block_table heap_blocks, pool_blocks;

// NULL if memory has run out, or the address has more than BLOCK_ADDRESS_BITS.
struct leaf *blocks_make_leaf(struct block_table *table, uintptr_t address);

// Where the block that holds `address` starts, or 0. Finds only blocks that are aligned to a grain,
// and no further back than 64 GiB.
uintptr_t blocks_search(struct block_table *table, uintptr_t address);

struct block_tour {
    bool (*visit)(void *state, uintptr_t address, uint64_t *slot, uint64_t size);
    // Whether to visit the small blocks of a group, which all lie between the addresses. May be
    // NULL.
    bool (*wants_group)(void *state, uintptr_t start, uintptr_t end, uint8_t stamp);
    void *state;
    uint8_t only_stamp;   // if not 0, pages of slots with another are passed over
    uintptr_t start, end; // unless `end` is 0, only the blocks that start between these are visited
};

// Stops if `visit` returns false. Blocks that are aligned alike, and do not overlap, come in order.
bool blocks_each(struct block_table *table, const struct block_tour *tour);

HOT_INLINE uintptr_t low_bits(uintptr_t value, unsigned count)
{
    return value & (((uintptr_t)1 << count) - 1);
}

HOT_INLINE struct branch **blocks_branch(struct block_table *table, uintptr_t address)
{
    return &table->branches[low_bits(address, GRAIN_BITS)][address >> (REGION_BITS + BRANCH_BITS)];
}

HOT_INLINE struct leaf *blocks_leaf(struct block_table *table, uintptr_t address)
{
    if (UNLIKELY(address >> BLOCK_ADDRESS_BITS != 0))
        return NULL;
    struct branch *branch = __atomic_load_n(blocks_branch(table, address), __ATOMIC_RELAXED);

    if (UNLIKELY(branch == NULL))
        return NULL;
    return __atomic_load_n(&branch->leaves[low_bits(address >> REGION_BITS, BRANCH_BITS)],
                           __ATOMIC_RELAXED);
}

HOT_INLINE uint64_t slot_detail(uint64_t slot)
{
    return low_bits(slot >> SLOT_DETAIL_SHIFT, STRETCH_BITS);
}

HOT_INLINE struct block_entry slot_entry(uint64_t slot, uint64_t size)
{
    return (struct block_entry){slot & (SLOT_TAKEN | SLOT_MEASURED | SLOT_POOLED | SLOT_OWNER),
                                size};
}

// Returns the block that it replaces, which was freed in some way that the wrappers did not see.
// `stamp` is not 0.
HOT_INLINE struct block_entry blocks_put(struct leaf *leaf, uintptr_t address,
                                         struct block_entry entry, uint8_t stamp)
{
    uintptr_t offset = low_bits(address, REGION_BITS), grain = offset >> GRAIN_BITS;
    uint64_t old = 0;

    if (entry.size >> STRETCH_BITS != 0) {
        struct stretch_slot *stretch = &leaf->stretches[offset >> STRETCH_BITS];
        struct block_entry replaced = slot_entry(stretch->slot, ~stretch->inverted_size);
        uint8_t *last_stamp = &leaf->stretch_stamps[(offset >> STRETCH_BITS) / STRETCHES_IN_PAGE];

        if (UNLIKELY(*last_stamp != stamp))
            *last_stamp = stamp;
        stretch->inverted_size = ~entry.size;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        stretch->slot =
            SLOT_TAKEN | low_bits(offset, STRETCH_BITS) << SLOT_DETAIL_SHIFT | entry.owner;
        return replaced;
    }
    // To read a new page before writing it would cost a second fault.
    uint8_t last_stamp = leaf->stamps[grain / GRAINS_IN_GROUP];

    if (LIKELY(last_stamp != 0))
        old = leaf->grains[grain];
    if (UNLIKELY(last_stamp != stamp))
        leaf->stamps[grain / GRAINS_IN_GROUP] = stamp;
    leaf->grains[grain] = SLOT_TAKEN | entry.size << SLOT_DETAIL_SHIFT | entry.owner;
    return slot_entry(old, slot_detail(old));
}

// The slot of the block at `address`, with the block's size; NULL if there is none.
HOT_INLINE uint64_t *blocks_find(struct block_table *table, uintptr_t address, uint64_t *size)
{
    struct leaf *leaf = blocks_leaf(table, address);
    uintptr_t offset = low_bits(address, REGION_BITS), grain = offset >> GRAIN_BITS;

    if (leaf == NULL)
        return NULL;
    if (leaf->stamps[grain / GRAINS_IN_GROUP] != 0 && leaf->grains[grain] != 0) {
        *size = slot_detail(leaf->grains[grain]);
        return &leaf->grains[grain];
    }
    struct stretch_slot *stretch = &leaf->stretches[offset >> STRETCH_BITS];

    *size = ~stretch->inverted_size;
    return stretch->slot != 0 && slot_detail(stretch->slot) == low_bits(offset, STRETCH_BITS)
               ? &stretch->slot
               : NULL;
}

HOT_INLINE struct block_entry blocks_take(struct block_table *table, uintptr_t address)
{
    uint64_t size, *slot = blocks_find(table, address, &size);

    if (slot == NULL)
        return (struct block_entry){0};
    struct block_entry entry = slot_entry(*slot, size);

    *slot = 0;
    return entry;
}

#endif
