#include "analyzer/dwarf/scope_tree.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/search.h"
#include "analyzer/dwarf/code_ranges.h"

enum { NESTING_LIMIT = 1024 };

struct walk {
    const struct unit *unit;
    struct scope_tree *tree;
    uint64_t last_entry;     // offsets must rise, or a damaged sibling link could make a loop
    uint32_t container;      // the innermost that is open
    uint64_t last_container; // its entry, of the latest to be opened
};

static void visit_children(struct walk *walk, Dwarf_Die entry, uint32_t scope, int depth);

// Returns the new scope, or `otherwise` if the entry has no code.
static uint32_t add_scope(struct walk *walk, Dwarf_Die entry, uint32_t parent, uint32_t otherwise)
{
    uint32_t index = (uint32_t)walk->tree->scopes.count;
    struct range_map *map = &walk->tree->addresses;
    size_t first = map->ranges.count;
    bool has_code = add_code_ranges(walk->unit, entry, map, index);
    struct scope scope = {.entry = walk->last_entry,
                          .address = has_code ? map->ranges.items[first].start : 0,
                          .parent = parent};
    if (has_code || parent != SCOPE_NONE)
        array_append(&walk->tree->scopes, scope);
    else if (entry_attribute(entry, DW_AT_high_pc).form ||
             entry_attribute(entry, DW_AT_ranges).form)
        array_append(&walk->tree->discarded, scope.entry);
    return has_code ? index : otherwise;
}

static void visit_container(struct walk *walk, Dwarf_Die entry, uint32_t scope, int depth)
{
    struct container container = {.entry = walk->last_entry, .parent = walk->container};
    uint32_t index = walk->container = (uint32_t)array_append(&walk->tree->containers, container);
    walk->last_container = container.entry;
    visit_children(walk, entry, scope, depth);
    walk->container = container.parent;
    walk->tree->containers.items[index].last = walk->last_entry;
    // Most are declarations of functions, which hold only their parameters.
    if (scope == SCOPE_NONE && walk->last_container == container.entry)
        walk->tree->containers.count = index;
}

static void visit(struct walk *walk, Dwarf_Die entry, uint32_t scope, int depth)
{
    Dwarf_Half tag;
    if (dwarf_tag(entry, &tag, NULL) != DW_DLV_OK)
        return;
    switch (tag) {
    case DW_TAG_subprogram:
        // Even one without code may hold a nested function, or a local class's methods.
        visit_container(walk, entry, add_scope(walk, entry, SCOPE_NONE, SCOPE_NONE), depth);
        break;
    case DW_TAG_inlined_subroutine:
        // In a discarded function, its addresses count from 0 and could pass for real ones.
        if (scope != SCOPE_NONE)
            visit_children(walk, entry, add_scope(walk, entry, scope, scope), depth);
        break;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
        visit_children(walk, entry, scope, depth);
        break;
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        visit_container(walk, entry, scope, depth);
        break;
    default:
        break;
    }
}

static void visit_children(struct walk *walk, Dwarf_Die entry, uint32_t scope, int depth)
{
    Dwarf_Die child;
    if (depth >= NESTING_LIMIT || dwarf_child(entry, &child, NULL) != DW_DLV_OK)
        return;
    for (bool more = true; more;) {
        Dwarf_Off offset;
        Dwarf_Die next = NULL;
        more = dwarf_dieoffset(child, &offset, NULL) == DW_DLV_OK && offset > walk->last_entry;
        if (more) {
            walk->last_entry = offset;
            visit(walk, child, scope, depth + 1);
            more = dwarf_siblingof_b(unit_entries(walk->unit)->debug, child, true, &next, NULL) ==
                   DW_DLV_OK;
        }
        dwarf_dealloc_die(child);
        child = next;
    }
}

struct scope_tree *scope_tree_read(const struct unit *unit)
{
    struct walk walk = {
        .unit = unit, .tree = memory_allocate(1, sizeof *walk.tree), .container = SCOPE_NONE};
    Dwarf_Die root =
        dwarf_file_entry(unit_entries(unit), unit->split ? unit->split_root : unit->root);
    if (root) {
        visit_children(&walk, root, SCOPE_NONE, 0);
        dwarf_dealloc_die(root);
    }
    range_map_finish(&walk.tree->addresses, LAST_ADDED_WINS);
    return walk.tree;
}

void scope_tree_free(struct scope_tree *tree)
{
    if (!tree)
        return;
    array_free(&tree->containers);
    array_free(&tree->scopes);
    range_map_free(&tree->addresses);
    array_free(&tree->discarded);
    free(tree);
}

const struct container *scope_tree_container(const struct scope_tree *tree, uint64_t entry)
{
    const struct container *containers = tree->containers.items;
    uint32_t index =
        (uint32_t)count_leading(containers, tree->containers.count, item->entry < entry) - 1;
    while (index != SCOPE_NONE && containers[index].last < entry)
        index = containers[index].parent;
    return index == SCOPE_NONE ? NULL : &containers[index];
}
