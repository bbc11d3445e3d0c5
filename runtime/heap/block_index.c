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
    struct block_index *live = state;

    if (stamp == live->owners->stamp || pages_any_matter(live->pages, start, end))
        return true;
    live->bytes_left_out += end - start;
    return false;
}

static bool add_block(void *state, uintptr_t address, uint64_t *slot, uint64_t size)
{
    struct block_index *live = state;
    struct live_block block = {.start = address, .size = size, .row = live->owners->row_of(*slot)};

    if (block.row == NULL && live->only_counted)
        return true;
    if (live->owners->is_glibc && *slot & SLOT_MEASURED)
        block.slack = glibc_slack(live->pages, address, size);
    if (block.row == NULL && !pages_any_matter(live->pages, address, block_end(&block))) {
        live->bytes_left_out += size;
        return true;
    }
    live->counted += block.row != NULL;
    return live->blocks.count < UINT32_MAX - 1 && buffer_append(&live->blocks, block);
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

bool block_index_build(struct block_index *live, const struct owners *owners, struct pages *pages,
                       bool only_counted)
{
    live->only_counted = only_counted;
    live->owners = owners;
    live->pages = pages;
    if (!blocks_each(&heap_blocks,
                     &(struct block_tour){add_block, wants_group, live,
                                          .only_stamp = only_counted ? owners->stamp : 0}))
        return false;
    if (live->blocks.count == 0)
        return true;
    sort(live->blocks.items, live->blocks.count);
    const struct live_block *last = &live->blocks.items[live->blocks.count - 1];

    live->lowest = live->blocks.items[0].start;
    live->span = block_end(last) + 1 - live->lowest;
    return true;
}

// Pointers that lie together mostly point together, so the search widens from the last answer.
size_t block_index_rank(struct block_index *live, uintptr_t address)
{
    const struct live_block *blocks = live->blocks.items;
    size_t count = live->blocks.count, low = live->last_found, high = low;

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
    return live->last_found = low;
}
