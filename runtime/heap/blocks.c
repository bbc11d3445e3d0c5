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

#define LONGEST_SEARCH (UINT64_C(64) << 30)

struct block_table heap_blocks, pool_blocks;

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

struct leaf *blocks_make_leaf(struct block_table *table, uintptr_t address)
{
    if (address >> BLOCK_ADDRESS_BITS != 0)
        return NULL;
    probe_hide_memory();
    struct branch *branch = fill((void **)blocks_branch(table, address), sizeof *branch);

    if (branch == NULL)
        return NULL;
    return fill((void **)&branch->leaves[low_bits(address >> REGION_BITS, BRANCH_BITS)],
                sizeof(struct leaf));
}

// The nearest block of under a stretch that starts at or below `address`, if it may hold that.
static uintptr_t search_grains(struct block_table *table, uintptr_t address)
{
    uintptr_t start = address - low_bits(address, GRAIN_BITS);
    uint64_t size;

    for (int i = 0; i <= GRAINS_IN_STRETCH && start != 0; i++, start -= 1 << GRAIN_BITS) {
        if (blocks_find(table, start, &size) != NULL)
            return address - start < size ? start : 0;
    }
    return 0;
}

// Each turn looks at one stretch, or passes over a page of slots or a region that has no block.
static uintptr_t search_stretches(struct block_table *table, uintptr_t address)
{
    uintptr_t step = 0;

    for (uintptr_t at = address - low_bits(address, STRETCH_BITS); address - at < LONGEST_SEARCH;
         at = at - at % step - (1 << STRETCH_BITS)) {
        const struct leaf *leaf = blocks_leaf(table, at);
        size_t index = low_bits(at, REGION_BITS) >> STRETCH_BITS;

        step = leaf == NULL ? 1 << REGION_BITS
               : leaf->stretch_stamps[index / STRETCHES_IN_PAGE] == 0
                   ? STRETCHES_IN_PAGE << STRETCH_BITS
                   : 1 << STRETCH_BITS;
        uint64_t slot = step == 1 << STRETCH_BITS ? leaf->stretches[index].slot : 0;
        uintptr_t start = at + slot_detail(slot);

        if (slot != 0 && start <= address)
            return address - start < ~leaf->stretches[index].inverted_size ? start : 0;
        if (at < step)
            break;
    }
    return 0;
}

uintptr_t blocks_search(struct block_table *table, uintptr_t address)
{
    uintptr_t start = search_grains(table, address);

    return start != 0 ? start : search_stretches(table, address);
}

// The parts, of `1 << bits` bytes each, that the tour needs of the `count` that begin at `base`.
struct parts {
    uintptr_t first, end;
};

static struct parts parts_of(const struct block_tour *tour, uintptr_t base, unsigned bits,
                             uintptr_t count)
{
    uintptr_t first = base >> bits, wanted = tour->start >> bits, last = (tour->end - 1) >> bits;

    return (struct parts){wanted > first ? wanted - first : 0, last < first ? 0
                                                               : last - first < count
                                                                   ? last - first + 1
                                                                   : count};
}

static bool visit(const struct block_tour *tour, uintptr_t address, uint64_t *slot, uint64_t size)
{
    return address < tour->start || address > tour->end - 1 ||
           tour->visit(tour->state, address, slot, size);
}

static bool tour_grains(const struct block_tour *tour, struct leaf *leaf, uintptr_t base,
                        size_t stretch)
{
    for (size_t grain = stretch * GRAINS_IN_STRETCH; grain < (stretch + 1) * GRAINS_IN_STRETCH;
         grain++) {
        uint64_t *slot = &leaf->grains[grain];

        if (*slot != 0 && !visit(tour, base + (grain << GRAIN_BITS), slot, slot_detail(*slot)))
            return false;
    }
    return true;
}

static bool tour_stretch(const struct block_tour *tour, struct leaf *leaf, uintptr_t base,
                         size_t index)
{
    struct stretch_slot *stretch = &leaf->stretches[index];
    uintptr_t start = (base >> STRETCH_BITS) + index;

    return stretch->slot == 0 || visit(tour, start << STRETCH_BITS | slot_detail(stretch->slot),
                                       &stretch->slot, ~stretch->inverted_size);
}

static bool takes_stamp(const struct block_tour *tour, uint8_t stamp)
{
    return stamp != 0 && (tour->only_stamp == 0 || stamp == tour->only_stamp);
}

// `base` is the address of the leaf's first grain.
static bool tour_leaf(const struct block_tour *tour, struct leaf *leaf, uintptr_t base)
{
    struct parts groups = parts_of(tour, base, __builtin_ctz(GROUP_BYTES), sizeof leaf->stamps);

    for (size_t group = groups.first; group < groups.end; group++) {
        size_t first = group * STRETCHES_IN_GROUP;
        uintptr_t start = base + group * GROUP_BYTES,
                  end = start + GROUP_BYTES + (1 << STRETCH_BITS);
        bool large = takes_stamp(tour, leaf->stretch_stamps[first / STRETCHES_IN_PAGE]);
        bool small = takes_stamp(tour, leaf->stamps[group]) &&
                     (tour->wants_group == NULL ||
                      tour->wants_group(tour->state, start, end, leaf->stamps[group]));
        struct parts stretches = parts_of(tour, start, STRETCH_BITS, STRETCHES_IN_GROUP);

        for (size_t index = first + stretches.first;
             (small || large) && index < first + stretches.end; index++) {
            if ((small && !tour_grains(tour, leaf, base, index)) ||
                (large && !tour_stretch(tour, leaf, base, index)))
                return false;
        }
    }
    return true;
}

static bool tour_branch(const struct block_tour *tour, const struct branch *branch, uintptr_t base)
{
    struct parts regions = parts_of(tour, base, REGION_BITS, 1 << BRANCH_BITS);

    for (uintptr_t region = regions.first; branch != NULL && region < regions.end; region++) {
        struct leaf *leaf = branch->leaves[region];

        if (leaf != NULL && !tour_leaf(tour, leaf, base + (region << REGION_BITS)))
            return false;
    }
    return true;
}

bool blocks_each(struct block_table *table, const struct block_tour *tour)
{
    struct parts tops = parts_of(tour, 0, REGION_BITS + BRANCH_BITS, 1 << TRUNK_BITS);

    for (uintptr_t within = 0; within < 1 << GRAIN_BITS; within++) {
        for (uintptr_t top = tops.first; top < tops.end; top++) {
            if (!tour_branch(tour, table->branches[within][top],
                             top << (REGION_BITS + BRANCH_BITS) | within))
                return false;
        }
    }
    return true;
}
