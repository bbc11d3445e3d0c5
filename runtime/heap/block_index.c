#include "runtime/heap/block_index.h"

#include "runtime/heap/blocks.h"

enum { CHUNK_IS_MAPPED = 2, CHUNK_FLAGS = 7 };

static void copy_word(void *copy, const uintptr_t *word, const uintptr_t *end)
{
    (void)end;
    *(uintptr_t *)copy = *word;
}

// By the word that glibc keeps before a block. To ask glibc would crash on a damaged heap.
static uint16_t glibc_slack(struct pages *pages, uintptr_t address, uint64_t size)
{
    uintptr_t header = 0;

    pages_read(pages, address - sizeof header, address, copy_word, &header);
    uintptr_t needed = size + (header & CHUNK_IS_MAPPED ? 2 : 1) * sizeof header;
    uintptr_t slack = (header & ~(uintptr_t)CHUNK_FLAGS) - needed;

    return slack <= UINT16_MAX ? (uint16_t)slack : 0;
}

static bool wants_group(void *state, uintptr_t start, uintptr_t end, uint8_t stamp)
{
    struct census *census = state;

    if (stamp == census->owners->stamp || pages_any_matter(census->pages, start, end))
        return true;
    census->bytes_left_out += end - start;
    return false;
}

static bool enrol(void *state, uintptr_t address, uint64_t *slot, uint64_t size)
{
    struct census *census = state;
    struct live_block block = {
        .start = address, .size = size, .row = census->owners->row_of(*slot)};

    if (block.row == NULL && census->only_counted)
        return true;
    if (census->owners->is_glibc && *slot & SLOT_MEASURED)
        block.slack = glibc_slack(census->pages, address, size);
    if (block.row == NULL && !pages_any_matter(census->pages, address, block_end(&block))) {
        census->bytes_left_out += size;
        return true;
    }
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

bool census_take(struct census *census, const struct owners *owners, struct pages *pages,
                 bool only_counted)
{
    census->only_counted = only_counted;
    census->owners = owners;
    census->pages = pages;
    if (!blocks_each(
            &(struct block_tour){enrol, wants_group, census, only_counted ? owners->stamp : 0}))
        return false;
    if (census->blocks.count == 0)
        return true;
    sort(census->blocks.items, census->blocks.count);
    const struct live_block *last = &census->blocks.items[census->blocks.count - 1];

    census->lowest = census->blocks.items[0].start;
    census->span = block_end(last) + 1 - census->lowest;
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
