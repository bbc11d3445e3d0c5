#include "runtime/probes/census.h"

#include "runtime/probes/blocks.h"

static bool enrol(void *state, uintptr_t address, uint64_t *slot, uint64_t size)
{
    struct census *census = state;
    struct live_block block = {.start = address, .size = size, .row = census->row_of(*slot)};

    census->counted += block.row != NULL;
    return census->blocks.count < UINT32_MAX - 1 && buffer_append(&census->blocks, block);
}

static void sift(struct live_block *blocks, size_t at, size_t count)
{
    struct live_block sinking = blocks[at];

    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && blocks[child + 1].start > blocks[child].start;
        if (blocks[child].start <= sinking.start)
            break;
        blocks[at] = blocks[child];
    }
    blocks[at] = sinking;
}

// A heapsort, as it needs no memory. With glibc's allocator the blocks are in order already.
static void sort(struct live_block *blocks, size_t count)
{
    size_t sorted = 1;

    while (sorted < count && blocks[sorted - 1].start <= blocks[sorted].start)
        sorted++;
    if (sorted >= count)
        return;
    for (size_t at = count / 2; at-- > 0;)
        sift(blocks, at, count);
    while (--count > 0) {
        struct live_block greatest = blocks[0];

        blocks[0] = blocks[count];
        blocks[count] = greatest;
        sift(blocks, 0, count);
    }
}

bool census_take(struct census *census, owner_reader *row_of)
{
    census->row_of = row_of;
    if (!blocks_each(enrol, census))
        return false;
    if (census->blocks.count == 0)
        return true;
    sort(census->blocks.items, census->blocks.count);
    const struct live_block *last = &census->blocks.items[census->blocks.count - 1];

    census->lowest = census->blocks.items[0].start;
    census->span = last->start + last->size + 1 - census->lowest;
    return true;
}

// Pointers that lie together mostly point together, so the search widens from the last answer.
size_t census_rank(struct census *census, uintptr_t address)
{
    const struct live_block *blocks = census->blocks.items;
    size_t count = census->blocks.count, low = census->last_found, high = low;

    for (size_t step = 1; low > 0 && blocks[low - 1].start > address; step *= 8) {
        high = low - 1;
        low = low > step ? low - step : 0;
    }
    for (size_t step = 1; high < count && blocks[high].start <= address; step *= 8) {
        low = high + 1;
        high = count - high > step ? high + step : count;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (blocks[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return census->last_found = low;
}
