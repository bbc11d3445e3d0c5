// Sums the scan's findings up by allocation path: a forest of which rows' blocks hold which.
//
// A row is on a chain of holders only once, so a list or a tree of any size is one holding.
// Holdings are known by their ids, which start at 1.
#ifndef CPROF_HEAP_RETENTION_TREE_H
#define CPROF_HEAP_RETENTION_TREE_H

#include "runtime/heap/block_index.h"
#include "runtime/heap/roots.h"

struct holding {
    struct trace_holding stored;
    struct trace_row *row;
    uint32_t root, depth;
    uint32_t earlier_roots; // of globals that point to the same row
};

struct holding_link {
    uintptr_t row;
    uint32_t holder, id;
};

// All zeros is empty.
struct retention_tree {
    BUFFER(struct holding) all;
    BUFFER(struct holding_link) links; // a hash table; `count` is of the taken places
    bool lacks_memory;                 // then the ids that were given out mean nothing
};

// The root for a pointer to `block`, at `address` in `root`. Globals must come in order.
uint32_t retention_tree_root(struct retention_tree *tree, const struct root *root,
                             uintptr_t address, const struct live_block *block);

// Returns the holding that the block joins: `holder` itself, for one that is not counted.
uint32_t retention_tree_add(struct retention_tree *tree, uint32_t holder,
                            const struct live_block *block);

// Writes them to the trace, and the lost bytes to their rows. Takes locks.
void retention_tree_store(struct retention_tree *tree);

void retention_tree_free(struct retention_tree *tree);

#endif
