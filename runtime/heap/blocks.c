#include "runtime/heap/blocks.h"

#include <sys/mman.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/probes/startup.h"

enum {
    GRAINS_IN_STRETCH = 1 << (STRETCH_BITS - GRAIN_BITS),
    STRETCHES_IN_GROUP = GRAINS_IN_GROUP / GRAINS_IN_STRETCH,
    GROUP_BYTES = GRAINS_IN_GROUP << GRAIN_BITS,
};

struct branch *block_branches[1 << GRAIN_BITS][1 << TRUNK_BITS];

// Returns what is at `place`, which is new zeroed pages unless another thread came first.
static void *fill(void **place, size_t size)
{
    void *found = __atomic_load_n(place, __ATOMIC_RELAXED);

    if (found != NULL)
        return found;
    void *pages = memory_map(size);

    if (pages == NULL)
        return NULL;
    SYSTEM(madvise, pages, size, MADV_NOHUGEPAGE); // most of it stays untouched
    if (__atomic_compare_exchange_n(place, &found, pages, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        return pages;
    SYSTEM(munmap, pages, size);
    return found;
}

struct leaf *blocks_make_leaf(uintptr_t address)
{
    if (address >> BLOCK_ADDRESS_BITS != 0)
        return NULL;
    probe_hide_memory();
    struct branch *branch = fill((void **)blocks_branch(address), sizeof *branch);

    if (branch == NULL)
        return NULL;
    return fill((void **)&branch->leaves[low_bits(address >> REGION_BITS, BRANCH_BITS)],
                sizeof(struct leaf));
}

static bool tour_grains(const struct block_tour *tour, struct leaf *leaf, uintptr_t base,
                        size_t stretch)
{
    for (size_t grain = stretch * GRAINS_IN_STRETCH; grain < (stretch + 1) * GRAINS_IN_STRETCH;
         grain++) {
        uint64_t *slot = &leaf->grains[grain];

        if (*slot != 0 &&
            !tour->visit(tour->state, base + (grain << GRAIN_BITS), slot, slot_detail(*slot)))
            return false;
    }
    return true;
}

static bool tour_stretch(const struct block_tour *tour, struct leaf *leaf, uintptr_t base,
                         size_t index)
{
    struct stretch_slot *stretch = &leaf->stretches[index];
    uintptr_t start = (base >> STRETCH_BITS) + index;

    return stretch->slot == 0 ||
           tour->visit(tour->state, start << STRETCH_BITS | slot_detail(stretch->slot),
                       &stretch->slot, ~stretch->inverted_size);
}

static bool takes_stamp(const struct block_tour *tour, uint8_t stamp)
{
    return stamp != 0 && (tour->only_stamp == 0 || stamp == tour->only_stamp);
}

// `base` is the address of the leaf's first grain.
static bool tour_leaf(const struct block_tour *tour, struct leaf *leaf, uintptr_t base)
{
    for (size_t group = 0; group < sizeof leaf->stamps; group++) {
        size_t first = group * STRETCHES_IN_GROUP;
        uintptr_t start = base + group * GROUP_BYTES,
                  end = start + GROUP_BYTES + (1 << STRETCH_BITS);
        bool large = takes_stamp(tour, leaf->stretch_stamps[first / STRETCHES_IN_PAGE]);
        bool small = takes_stamp(tour, leaf->stamps[group]) &&
                     (tour->wants_group == NULL ||
                      tour->wants_group(tour->state, start, end, leaf->stamps[group]));

        for (size_t index = first; (small || large) && index < first + STRETCHES_IN_GROUP;
             index++) {
            if ((small && !tour_grains(tour, leaf, base, index)) ||
                (large && !tour_stretch(tour, leaf, base, index)))
                return false;
        }
    }
    return true;
}

static bool tour_branch(const struct block_tour *tour, const struct branch *branch, uintptr_t base)
{
    for (uintptr_t region = 0; branch != NULL && region < 1 << BRANCH_BITS; region++) {
        struct leaf *leaf = branch->leaves[region];

        if (leaf != NULL && !tour_leaf(tour, leaf, base + (region << REGION_BITS)))
            return false;
    }
    return true;
}

bool blocks_each(const struct block_tour *tour)
{
    for (uintptr_t within = 0; within < 1 << GRAIN_BITS; within++) {
        for (uintptr_t top = 0; top < 1 << TRUNK_BITS; top++) {
            if (!tour_branch(tour, block_branches[within][top],
                             top << (REGION_BITS + BRANCH_BITS) | within))
                return false;
        }
    }
    return true;
}
