#include "analyzer/diff/stages.h"

#include <string.h>

static uint32_t *add_paths(struct comparison *comparison, struct map *index, enum side side)
{
    const uint32_t *rows = comparison->matches[side];
    const struct profile *profile = comparison->profiles[side];
    uint32_t *nodes = memory_allocate(profile->paths.count, sizeof *nodes);

    map_reserve(index, profile->paths.count);
    array_each(tally, &profile->tallies) {
        if (nodes[tally->path] != 0)
            continue;

        const struct path *path = &profile->paths.items[tally->path];
        uint32_t parent = path->parent == NONE ? 0 : nodes[path->parent];
        struct compared_stack stack = {.parent = parent,
                                       .child = NONE,
                                       .pair = NONE,
                                       .own_call = NONE,
                                       .function = rows[path->function]};

        nodes[tally->path] =
            map_find_or_append(index, parent, stack.function, &comparison->stacks, stack);
    }
    return nodes;
}

static int compare_names(const void *left_item, const void *right_item, void *functions)
{
    uint32_t left = *(const uint32_t *)left_item, right = *(const uint32_t *)right_item;
    const struct compared_function *rows = functions;

    return strcmp(rows[left].function->name, rows[right].function->name) ?: COMPARE(left, right);
}

// Each stack goes to the front of its parent's list, so functions are taken in reverse order.
static void link_children(struct comparison *comparison)
{
    size_t count = comparison->functions.count;
    struct compared_stack *stacks = comparison->stacks.items;
    uint32_t *order = memory_allocate(count, sizeof *order);
    uint32_t *latest = memory_allocate(count, sizeof *latest); // by function; 0 ends a chain

    for (uint32_t index = 0; index < count; index++)
        order[index] = index;
    qsort_r(order, count, sizeof *order, compare_names, comparison->functions.items);
    for (uint32_t node = 1; node < comparison->stacks.count; node++) {
        stacks[node].sibling = latest[stacks[node].function];
        latest[stacks[node].function] = node;
    }
    while (count-- > 0) {
        for (uint32_t node = latest[order[count]], next; node != 0; node = next) {
            next = stacks[node].sibling;
            stacks[node].sibling = stacks[stacks[node].parent].child;
            stacks[stacks[node].parent].child = node;
        }
    }
    free(order);
    free(latest);
}

// A library's function holds the user's lines too, where the user's code was inlined into it.
static void mark_own_sites(struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    const struct own_lines *lines = &comparison->own_lines[side];

    for (size_t function = 0; function < profile->functions.count; function++) {
        if (comparison->matches[side][function] != NONE) // the new side comes last, and decides
            comparison->functions.items[comparison->matches[side][function]].is_library =
                lines->is_library_function[function];
    }
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        uint32_t node = comparison->nodes[side][path];

        if (node != 0 && lines->own_calls[path] == path)
            comparison->stacks.items[node].own_call = node;
    }
}

static void find_owners(struct comparison *comparison)
{
    struct compared_stack *stacks = comparison->stacks.items;
    const struct compared_function *rows = comparison->functions.items;

    for (uint32_t node = 1; node < comparison->stacks.count; node++) {
        struct compared_stack *stack = &stacks[node];
        const struct compared_stack *parent = &stacks[stack->parent];

        if (stack->parent == 0 || rows[parent->function].function->is_marker)
            stack->own_call = NONE;
        else if (!rows[parent->function].is_library)
            stack->own_call = node;
        else if (stack->own_call == NONE)
            stack->own_call = parent->own_call;
        stack->owner = stack->own_call != NONE && rows[stack->function].is_library
                           ? stacks[stack->own_call].function
                           : stack->function;
    }
}

static void find_outermost(struct comparison *comparison)
{
    struct compared_stack *stacks = comparison->stacks.items;
    uint32_t *activations = memory_allocate(comparison->functions.count, sizeof *activations);

    for (uint32_t node = stacks[0].child; node != NONE;) {
        stacks[node].is_outermost = activations[stacks[node].function]++ == 0;

        uint32_t next = stacks[node].child;

        for (; next == NONE && node != 0; node = stacks[node].parent) {
            activations[stacks[node].function]--;
            next = stacks[node].sibling;
        }
        node = next;
    }
    free(activations);
}

static void find_pairs(struct comparison *comparison, const struct map *index)
{
    struct compared_stack *stacks = comparison->stacks.items;
    uint32_t marker = map_find(index, 0, comparison->pairs);

    for (uint32_t node = 1; marker != NONE && node < comparison->stacks.count; node++) {
        uint32_t parent = stacks[node].parent;
        uint32_t caller = parent == 0 ? marker : map_find(index, marker, stacks[parent].function);

        if (caller != NONE && parent != marker && stacks[parent].parent != marker)
            stacks[node].pair = map_find(index, caller, stacks[node].function);
    }
}

void tree_build(struct comparison *comparison)
{
    struct compared_stack root = {.parent = NONE,
                                  .child = NONE,
                                  .sibling = NONE,
                                  .function = NONE,
                                  .pair = NONE,
                                  .own_call = NONE,
                                  .owner = NONE,
                                  .scale = 1};
    struct map index = {0};

    array_append(&comparison->stacks, root);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        comparison->nodes[side] = add_paths(comparison, &index, side);
        mark_own_sites(comparison, side);
    }
    find_owners(comparison);
    find_pairs(comparison, &index);
    map_free(&index);
    link_children(comparison);
    find_outermost(comparison);
}
