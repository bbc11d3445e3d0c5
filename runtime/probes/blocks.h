// The heap's live blocks, by address.
//
// An address has a slot of its own, and belongs to one thread between the allocator and the
// program. So there is no lock, and a signal or a fork at any instruction leaves the table whole.
#ifndef CPROF_PROBES_BLOCKS_H
#define CPROF_PROBES_BLOCKS_H

#include "runtime/core/hot.h"

enum {
    BLOCK_OWNER_BITS = 53,
    BLOCK_ADDRESS_BITS = 48,
    // A leaf covers a region, with a slot for each grain and one for each stretch. A block that is
    // as long as a stretch takes the stretch's slot, so that large blocks touch little memory.
    GRAIN_BITS = 4,
    STRETCH_BITS = 10,
    REGION_BITS = 24,
    BRANCH_BITS = 16,
    GRAINS_IN_GROUP = 512,
};

// A slot holds the owner, and above it the size or the place in the stretch. The top bit marks it
// as taken, and keeps it from looking like a pointer.
#define SLOT_TAKEN (UINT64_C(1) << 63)
#define SLOT_OWNER ((UINT64_C(1) << BLOCK_OWNER_BITS) - 1)

struct block_entry {
    uint64_t owner; // BLOCK_OWNER_BITS of the caller's, with SLOT_TAKEN; 0 if there is no block
    uint64_t size;
};

struct leaf {
    uint64_t grains[1 << (REGION_BITS - GRAIN_BITS)];
    struct stretch_slot {
        uint64_t slot, inverted_size;
    } stretches[1 << (REGION_BITS - STRETCH_BITS)];
    bool used_groups[(1 << (REGION_BITS - GRAIN_BITS)) / GRAINS_IN_GROUP];
};

struct branch {
    struct leaf *leaves[1 << BRANCH_BITS];
};

enum { TRUNK_BITS = BLOCK_ADDRESS_BITS - REGION_BITS - BRANCH_BITS };

// Addresses within a grain have trees of their own, which few allocators need.
extern HIDDEN struct branch *block_branches[1 << GRAIN_BITS][1 << TRUNK_BITS];

// NULL if memory has run out, or the address has more than BLOCK_ADDRESS_BITS.
struct leaf *blocks_make_leaf(uintptr_t address);

// Stops if `visit` returns false. Blocks that are aligned alike, and do not overlap, come in order.
bool blocks_each(bool (*visit)(void *state, uintptr_t address, uint64_t *slot, uint64_t size),
                 void *state);

HOT_INLINE uintptr_t low_bits(uintptr_t value, unsigned count)
{
    return value & (((uintptr_t)1 << count) - 1);
}

HOT_INLINE struct branch **blocks_branch(uintptr_t address)
{
    return &block_branches[low_bits(address, GRAIN_BITS)][address >> (REGION_BITS + BRANCH_BITS)];
}

HOT_INLINE struct leaf *blocks_leaf(uintptr_t address)
{
    if (UNLIKELY(address >> BLOCK_ADDRESS_BITS != 0))
        return NULL;
    struct branch *branch = __atomic_load_n(blocks_branch(address), __ATOMIC_RELAXED);

    if (UNLIKELY(branch == NULL))
        return NULL;
    return __atomic_load_n(&branch->leaves[low_bits(address >> REGION_BITS, BRANCH_BITS)],
                           __ATOMIC_RELAXED);
}

HOT_INLINE uint64_t slot_detail(uint64_t slot)
{
    return low_bits(slot >> BLOCK_OWNER_BITS, STRETCH_BITS);
}

HOT_INLINE struct block_entry slot_entry(uint64_t slot, uint64_t size)
{
    return (struct block_entry){slot & (SLOT_TAKEN | SLOT_OWNER), size};
}

// Returns the block that it replaces, which was freed in some way that the wrappers did not see.
HOT_INLINE struct block_entry blocks_put(struct leaf *leaf, uintptr_t address,
                                         struct block_entry entry)
{
    uintptr_t offset = low_bits(address, REGION_BITS), grain = offset >> GRAIN_BITS;
    uint64_t old = 0;

    if (entry.size >> STRETCH_BITS != 0) {
        struct stretch_slot *stretch = &leaf->stretches[offset >> STRETCH_BITS];
        struct block_entry replaced = slot_entry(stretch->slot, ~stretch->inverted_size);

        stretch->inverted_size = ~entry.size;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        stretch->slot =
            SLOT_TAKEN | low_bits(offset, STRETCH_BITS) << BLOCK_OWNER_BITS | entry.owner;
        return replaced;
    }
    // To read a new page before writing it would cost a second fault.
    if (LIKELY(leaf->used_groups[grain / GRAINS_IN_GROUP]))
        old = leaf->grains[grain];
    else
        leaf->used_groups[grain / GRAINS_IN_GROUP] = true;
    leaf->grains[grain] = SLOT_TAKEN | entry.size << BLOCK_OWNER_BITS | entry.owner;
    return slot_entry(old, slot_detail(old));
}

HOT_INLINE struct block_entry blocks_take(uintptr_t address)
{
    struct leaf *leaf = blocks_leaf(address);
    uintptr_t offset = low_bits(address, REGION_BITS), grain = offset >> GRAIN_BITS;

    if (leaf == NULL)
        return (struct block_entry){0};
    uint64_t slot = leaf->used_groups[grain / GRAINS_IN_GROUP] ? leaf->grains[grain] : 0;

    if (slot != 0) {
        leaf->grains[grain] = 0;
        return slot_entry(slot, slot_detail(slot));
    }
    struct stretch_slot *stretch = &leaf->stretches[offset >> STRETCH_BITS];

    slot = stretch->slot;
    if (slot == 0 || slot_detail(slot) != low_bits(offset, STRETCH_BITS))
        return (struct block_entry){0};
    stretch->slot = 0;
    return slot_entry(slot, ~stretch->inverted_size);
}

#endif
