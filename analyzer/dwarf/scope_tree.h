// One unit's machine functions and inlined instances, by address.
#ifndef CPROF_DWARF_SCOPE_TREE_H
#define CPROF_DWARF_SCOPE_TREE_H

#include "analyzer/dwarf/source.h"
#include "analyzer/dwarf/unit.h"

#define SCOPE_NONE RANGE_ABSENT

struct scope {
    uint64_t entry;   // its offset in unit_entries()
    uint64_t address; // of its first range; 0 for an inlined instance of which no code is left
    uint32_t parent;  // what it is inlined into; SCOPE_NONE for a machine function

    // Filled by debug_info.c, when the scope is first used.
    const struct declaration *declaration;
    struct source_line call;
};

// A namespace, class or function that holds other entries.
struct container {
    uint64_t entry, last; // the offsets of its own entry, and of the last that was seen in it
    uint32_t parent;      // or SCOPE_NONE
};

struct scope_tree {
    ARRAY(struct container) containers; // by entry
    ARRAY(struct scope) scopes;
    struct range_map addresses; // to the innermost scope
    ARRAY(uint64_t) discarded;  // the entries of the functions whose code the linker left out
};

// Never NULL. Of a damaged unit, it holds what could be read.
struct scope_tree *scope_tree_read(const struct unit *unit);
void scope_tree_free(struct scope_tree *tree);

// The innermost that holds the entry at an offset, or NULL.
const struct container *scope_tree_container(const struct scope_tree *tree, uint64_t entry);

#endif
