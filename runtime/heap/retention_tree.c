#include "runtime/heap/retention_tree.h"

#include "runtime/code/modules.h"
#include "runtime/store/store.h"

enum {
    DEEPEST_CHAIN = 32,
    MOST_WITH_CHAINS = 250000,
    POINTERS_KEPT_APART = 16, // globals that point to one row's blocks; later ones form ranges
    FIRST_LINKS = 4096,
    HOLDINGS_IN_SEGMENT = 511,
};

// As a link's holder. Its `id` is then the row's last root of globals.
#define LAST_GLOBALS UINT32_MAX

static struct holding *holding_of(const struct retention_tree *tree, uint32_t id)
{
    return &tree->all.items[id - 1];
}

static struct holding_link *find_place(const struct retention_tree *tree, uint32_t holder,
                                       uintptr_t row)
{
    size_t mask = tree->links.mapped / sizeof(struct holding_link) - 1;

    for (size_t at = trace_hash_word(trace_hash_word(0, row), holder);; at++) {
        struct holding_link *link = &tree->links.items[at & mask];

        if (link->row == 0 || (link->row == row && link->holder == holder))
            return link;
    }
}

static bool make_room(struct retention_tree *tree)
{
    __typeof__(tree->links) old = tree->links, larger = {.count = old.count};
    size_t places = old.mapped / sizeof *old.items;

    if (2 * old.count < places)
        return true;
    if (!buffer_reserve(&larger, places != 0 ? 2 * places : FIRST_LINKS))
        return false;
    tree->links = larger;
    for (const struct holding_link *link = old.items; link < old.items + places; link++) {
        if (link->row != 0)
            *find_place(tree, link->holder, link->row) = *link;
    }
    buffer_free(&old);
    return true;
}

// Finds or adds; a new link's `id` is 0. It lasts until the next call. `row` may be a kind instead.
static struct holding_link *link_for(struct retention_tree *tree, uint32_t holder, uintptr_t row)
{
    tree->lacks_memory =
        tree->lacks_memory || !make_room(tree) || !buffer_reserve(&tree->all, tree->all.count + 1);
    if (tree->lacks_memory)
        return NULL;
    struct holding_link *link = find_place(tree, holder, row);

    tree->links.count += link->row == 0;
    link->row = row;
    link->holder = holder;
    return link;
}

// link_for has made room for it.
static uint32_t create(struct retention_tree *tree, uint32_t holder, enum trace_holding_kind kind,
                       struct trace_row *row)
{
    uint32_t id = (uint32_t)++tree->all.count;

    *holding_of(tree, id) = (struct holding){
        .stored = {.holder = holder, .kind = (uint16_t)kind},
        .row = row,
        .root = holder != 0 ? holding_of(tree, holder)->root : id,
        .depth = holder != 0 ? holding_of(tree, holder)->depth + 1 : 0,
    };
    return id;
}

static uint32_t below(struct retention_tree *tree, uint32_t holder, enum trace_holding_kind kind,
                      struct trace_row *row)
{
    struct holding_link *link = link_for(tree, holder, row != NULL ? (uintptr_t)row : kind);

    if (link != NULL && link->id == 0)
        link->id = create(tree, holder, kind, row);
    return link != NULL ? link->id : 1;
}

uint32_t retention_tree_root(struct retention_tree *tree, const struct root *root,
                             uintptr_t address, const struct live_block *block)
{
    if (root->kind != TRACE_HOLDING_GLOBALS)
        return below(tree, 0, root->kind, NULL);
    struct holding_link *link = link_for(tree, LAST_GLOBALS, (uintptr_t)block->row + 1);

    if (link == NULL)
        return 1;
    struct holding *last = link->id != 0 ? holding_of(tree, link->id) : NULL;
    uint32_t earlier = last != NULL ? last->earlier_roots + 1 : 0;

    if (earlier <= POINTERS_KEPT_APART || last->stored.globals.first < root->start) {
        link->id = create(tree, 0, TRACE_HOLDING_GLOBALS, NULL);
        last = holding_of(tree, link->id);
        last->earlier_roots = earlier;
        last->stored.globals.first = address;
    }
    last->stored.globals.last = address;
    return link->id;
}

static uint32_t choose(struct retention_tree *tree, uint32_t holder, struct trace_row *row)
{
    const struct holding *above = holding_of(tree, holder);

    for (uint32_t id = holder; id != 0; id = holding_of(tree, id)->stored.holder) {
        if (holding_of(tree, id)->row == row)
            return id;
    }
    if (above->depth != 0 && (above->depth >= DEEPEST_CHAIN || tree->all.count >= MOST_WITH_CHAINS))
        holder = below(tree, above->root, TRACE_HOLDING_OMITTED, NULL);
    return below(tree, holder, TRACE_HOLDING_BLOCKS, row);
}

uint32_t retention_tree_add(struct retention_tree *tree, uint32_t holder,
                            const struct live_block *block)
{
    const struct holding_link *link =
        block->row != NULL ? link_for(tree, holder, (uintptr_t)block->row) : NULL;

    if (link == NULL)
        return holder;
    uint32_t id = link->id != 0 ? link->id : choose(tree, holder, block->row);

    if (tree->lacks_memory)
        return holder;
    if (holding_of(tree, id)->stored.holder != holder)
        find_place(tree, holder, (uintptr_t)block->row)->id = id;
    holding_of(tree, id)->stored.blocks.count++;
    holding_of(tree, id)->stored.blocks.bytes += block->size;
    return id;
}

// The segment's header is the size of a row. Where a row has its kind, the header has its size.
static uint32_t thread_of(const struct trace_row *row)
{
    while (row->kind % TRACE_ALIGNMENT != 0)
        row--;
    return ((const struct trace_rows *)row)->segment.thread;
}

static struct trace_holding settle(const struct retention_tree *tree, const struct holding *holding)
{
    struct trace_holding stored = holding->stored;

    if (stored.kind == TRACE_HOLDING_BLOCKS) {
        stored.blocks.thread = thread_of(holding->row);
        stored.blocks.record = holding->row->record;
        if (holding_of(tree, holding->root)->stored.kind == TRACE_HOLDING_LOST)
            holding->row->heap.lost_bytes += stored.blocks.bytes;
    } else if (stored.kind == TRACE_HOLDING_GLOBALS) {
        stored.module = module_id(module_at(stored.globals.first));
        stored.globals.first = module_address(stored.module, stored.globals.first);
        stored.globals.last = module_address(stored.module, stored.globals.last);
        if (stored.module == 0)
            stored = (struct trace_holding){.kind = TRACE_HOLDING_MAPPINGS};
    }
    return stored;
}

void retention_tree_store(struct retention_tree *tree)
{
    static struct {
        struct trace_holdings head;
        struct trace_holding items[HOLDINGS_IN_SEGMENT];
    } contents;

    for (size_t done = 0; done < tree->all.count;) {
        uint32_t count = 0;

        while (count < HOLDINGS_IN_SEGMENT && done < tree->all.count)
            contents.items[count++] = settle(tree, &tree->all.items[done++]);
        if (count % 2 == 0) // the segment's padding
            contents.items[count] = (struct trace_holding){0};
        uint32_t size = sizeof contents.head + (count | 1) * sizeof *contents.items;

        contents.head =
            (struct trace_holdings){.segment = {.type = TRACE_SEGMENT_HOLDINGS, .size = size},
                                    .count = count,
                                    .total = (uint32_t)tree->all.count};
        contents.head.seal = trace_seal(trace_payload_hash(&contents.head.segment));
        store_append(&contents.head.segment, size, size);
    }
}

void retention_tree_free(struct retention_tree *tree)
{
    buffer_free(&tree->all);
    buffer_free(&tree->links);
}
