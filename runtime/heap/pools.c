// In the table of these blocks, SLOT_POOLED marks one whose bytes were taken from its chunk's row.
// A program may report anything, so no row is trusted to hold what is to be taken from it.
#include "runtime/heap/pools.h"

#include "runtime/heap/block_owners.h"
#include "runtime/heap/bypasses.h"
#include "runtime/probes/row_lookup.h"

enum { HINTS = 1 << 14, NO_CHUNK = 1 };

static bool are_used;

// By page: where a chunk that lay there starts; or the page's own address, with NO_CHUNK.
static uintptr_t hints[HINTS];

static struct carved {
    uint64_t bytes, most;
} carved;

struct chunk {
    uint64_t *slot; // NULL if there is none
    uint64_t size;
};

static uintptr_t *hint_for(uintptr_t address)
{
    return &hints[address / SMALLEST_PAGE % HINTS];
}

static uintptr_t without_chunk(uintptr_t address)
{
    return address - address % SMALLEST_PAGE + NO_CHUNK;
}

static struct chunk chunk_at(uintptr_t start, uintptr_t address)
{
    struct chunk chunk = {0};
    uint64_t *slot = start % 2 == 0 ? blocks_find(&heap_blocks, start, &chunk.size) : NULL;

    chunk.slot = address - start < chunk.size ? slot : NULL;
    return chunk;
}

static struct chunk find_chunk(uintptr_t address)
{
    uintptr_t hint = __atomic_load_n(hint_for(address), __ATOMIC_RELAXED);
    struct chunk chunk = chunk_at(hint, address);

    if (chunk.slot != NULL || hint == without_chunk(address))
        return chunk;
    uintptr_t start = blocks_search(&heap_blocks, address);

    if (start == 0)
        bypasses_note_pool(address);
    __atomic_store_n(hint_for(address), start != 0 ? start : without_chunk(address),
                     __ATOMIC_RELAXED);
    return chunk_at(start, address);
}

// Returns SLOT_POOLED if the bytes were taken from a chunk's row, else 0. From its first block on,
// a chunk is no allocation of its own.
static uint64_t carve(uintptr_t address, uint64_t size)
{
    struct chunk chunk = find_chunk(address);
    uint64_t owner = chunk.slot != NULL ? __atomic_load_n(chunk.slot, __ATOMIC_RELAXED) : 0;
    bool is_first = owner != 0 && !(owner & SLOT_POOLED) &&
                    __atomic_compare_exchange_n(chunk.slot, &owner, owner | SLOT_POOLED, false,
                                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    struct trace_row *row = row_of(owner);

    if (row == NULL)
        return 0;
    if (is_first)
        peak_tracker_change(row, shard_of(owner),
                            (struct peak_change){.blocks = -1, .bytes = -(int64_t)chunk.size});
    if (size > chunk.size || size > __atomic_load_n(&row->heap.live_bytes, __ATOMIC_RELAXED))
        return 0;
    peak_tracker_free(row, shard_of(owner), size);
    __atomic_fetch_add(&carved.bytes, size, __ATOMIC_RELAXED);
    return SLOT_POOLED;
}

// `chunk_owner` is 0 if the chunk is to be looked for.
static void give_back(uintptr_t address, struct block_entry entry, uint64_t chunk_owner)
{
    if (!(entry.owner & SLOT_POOLED))
        return;
    const uint64_t *slot = chunk_owner == 0 ? find_chunk(address).slot : NULL;
    uint64_t owner = slot != NULL ? __atomic_load_n(slot, __ATOMIC_RELAXED) : chunk_owner;
    struct trace_row *row = row_of(owner);

    __atomic_fetch_sub(&carved.bytes, entry.size, __ATOMIC_RELAXED);
    if (row != NULL)
        peak_tracker_change(row, shard_of(owner), (struct peak_change){.taken = entry.size});
}

static void release(uintptr_t address, struct block_entry entry, uint64_t chunk_owner)
{
    struct trace_row *row = row_of(entry.owner);

    if (row == NULL)
        return;
    peak_tracker_free(row, shard_of(entry.owner), entry.size);
    give_back(address, entry, chunk_owner);
}

// Of two threads that free one block, one gets it.
static struct block_entry take_from(uint64_t *slot, uint64_t size)
{
    return slot_entry(__atomic_exchange_n(slot, 0, __ATOMIC_RELAXED), size);
}

static struct block_entry take(uintptr_t address)
{
    uint64_t size, *slot = blocks_find(&pool_blocks, address, &size);

    return slot != NULL ? take_from(slot, size) : (struct block_entry){0};
}

// Frees any block that starts there. NULL if there is no room for one.
static struct leaf *clear_place(uintptr_t address)
{
    struct leaf *leaf = blocks_leaf(&pool_blocks, address);

    if (leaf == NULL && (leaf = blocks_make_leaf(&pool_blocks, address)) == NULL)
        owners_note_missed_block();
    release(address, take(address), 0);
    return leaf;
}

static void put(struct leaf *leaf, uintptr_t address, struct block_entry entry)
{
    release(address, blocks_put(leaf, address, entry, own_stamp()), 0);
}

static bool is_possible(uintptr_t address, uint64_t size)
{
    return address != 0 && (address | size | (address + size)) >> BLOCK_ADDRESS_BITS == 0;
}

// Carving leaves the heap's size as it is. So of the moments at which that is greatest, the peak is
// the one at which most was carved.
static bool sets_record(void)
{
    uint64_t bytes = __atomic_load_n(&carved.bytes, __ATOMIC_RELAXED);

    if (bytes <= __atomic_load_n(&carved.most, __ATOMIC_RELAXED))
        return false;
    __atomic_store_n(&carved.most, bytes, __ATOMIC_RELAXED);
    return true;
}

void pools_allocate(uintptr_t address, size_t size, const struct caller *caller)
{
    if (!ownership.started || !is_possible(address, size))
        return;
    uint64_t began = probe_begin_work();
    struct trace_row *row = row_lookup(caller, TRACE_ROW_HEAP, 0);
    struct leaf *leaf = clear_place(address);

    if (!are_used)
        are_used = true;
    if (row != NULL && leaf != NULL) {
        unsigned shard = own_shard();
        uint64_t mark = carve(address, size);

        peak_tracker_change(row, shard,
                            (struct peak_change){.taken = size,
                                                 .blocks = 1,
                                                 .bytes = (int64_t)size,
                                                 .wins_ties = mark != 0 && sets_record()});
        put(leaf, address, (struct block_entry){owner_of(row, shard) | mark, size});
    }
    probe_end_work(began);
}

void pools_free(uintptr_t address)
{
    if (!are_used)
        return;
    uint64_t began = probe_begin_work();

    release(address, take(address), 0);
    probe_end_work(began);
}

void pools_move(uintptr_t from, uintptr_t to)
{
    if (!are_used)
        return;
    uint64_t began = probe_begin_work();
    struct block_entry entry = take(from);
    struct leaf *leaf =
        row_of(entry.owner) != NULL && is_possible(to, entry.size) ? clear_place(to) : NULL;

    if (leaf != NULL) {
        // Within a full chunk there is nothing to carve until the old place is given back.
        const uint64_t *chunk = entry.owner & SLOT_POOLED ? find_chunk(from).slot : NULL;
        bool stays = chunk != NULL && chunk == find_chunk(to).slot;
        uint64_t mark = stays ? SLOT_POOLED : carve(to, entry.size);

        if (!stays)
            give_back(from, entry, 0);
        put(leaf, to, (struct block_entry){(entry.owner & SLOT_OWNER) | mark, entry.size});
    } else {
        release(from, entry, 0);
    }
    probe_end_work(began);
}

static bool free_visited(void *chunk_owner, uintptr_t address, uint64_t *slot, uint64_t size)
{
    release(address, take_from(slot, size), *(const uint64_t *)chunk_owner);
    return true;
}

static void free_range(uintptr_t start, uint64_t size, uint64_t chunk_owner)
{
    uintptr_t end = size <= UINTPTR_MAX - start ? start + size : UINTPTR_MAX;

    if (size != 0)
        blocks_each(&pool_blocks,
                    &(struct block_tour){
                        .visit = free_visited, .state = &chunk_owner, .start = start, .end = end});
}

void pools_free_range(uintptr_t start, size_t size)
{
    if (!are_used)
        return;
    uint64_t began = probe_begin_work();

    free_range(start, size, 0);
    probe_end_work(began);
}

void pools_forget_range(uintptr_t start, size_t size)
{
    if (!are_used)
        return;
    free_range(start, size, 0);
    for (size_t page = 0; page <= size / SMALLEST_PAGE && page < HINTS; page++)
        __atomic_store_n(hint_for(start + page * SMALLEST_PAGE), 0, __ATOMIC_RELAXED);
}

uint64_t pools_empty_chunk(uintptr_t address, struct block_entry chunk)
{
    const struct trace_row *row = row_of(chunk.owner);

    free_range(address, chunk.size, chunk.owner);
    uint64_t held =
        row != NULL ? __atomic_load_n(&row->heap.live_bytes, __ATOMIC_RELAXED) : chunk.size;

    return held < chunk.size ? held : chunk.size;
}

void pools_start(void)
{
    carved = (struct carved){0};
}

static bool add_size(void *sum, uintptr_t address, uint64_t *slot, uint64_t size)
{
    (void)address;
    *(uint64_t *)sum += row_of(*slot) != NULL ? size : 0;
    return true;
}

uint64_t pools_live_bytes(void)
{
    uint64_t sum = 0;

    if (are_used)
        blocks_each(&pool_blocks, &(struct block_tour){
                                      .visit = add_size, .state = &sum, .only_stamp = own_stamp()});
    return sum;
}
