#include "analyzer/diff/stages.h"

#include "analyzer/views/summary.h"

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
        struct compared_stack stack = {
            .parent = parent, .child = NONE, .pair = NONE, .function = rows[path->function]};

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

// By path, and for one run.
static int64_t *count_calls(const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    int64_t *calls = path_selves(profile, METRIC_CALLS);

    for (size_t path = 0; path < profile->paths.count; path++)
        calls[path] /= (int64_t)comparison->run_counts[side];
    return calls;
}

static bool has_other_calls(const struct comparison *comparison, uint32_t node)
{
    return node != 0 && comparison->stacks.items[node].calls.verdict != VERDICT_SAME;
}

// Lines move between builds, so a site is taken to be unchanged if the other side has one with as
// many calls. Of the rest, the busiest is chosen, and one of the new side if there is any.
void tree_find_sites(struct comparison *comparison)
{
    uint32_t *const *nodes = comparison->nodes;
    int64_t *calls[] = {count_calls(comparison, SIDE_OLD), count_calls(comparison, SIDE_NEW)};

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];
        int64_t *most = memory_allocate(comparison->stacks.count, sizeof *most);
        struct map others = {0};

        for (size_t path = 0; path < comparison->profiles[!side]->paths.count; path++) {
            if (has_other_calls(comparison, nodes[!side][path]))
                *map_slot(&others, nodes[!side][path], calls[!side][path]) = 0;
        }
        for (size_t path = 0; path < profile->paths.count; path++) {
            uint32_t node = nodes[side][path], site = profile->paths.items[path].site;

            if (site == NONE || !has_other_calls(comparison, node) ||
                calls[side][path] <= most[node] ||
                map_find(&others, node, calls[side][path]) != NONE)
                continue;
            most[node] = calls[side][path];
            comparison->stacks.items[node].site = profile->sites.items[site].source;
        }
        map_free(&others);
        free(most);
    }
    free(calls[SIDE_OLD]);
    free(calls[SIDE_NEW]);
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
    struct compared_stack root = {
        .parent = NONE, .child = NONE, .sibling = NONE, .function = NONE, .pair = NONE};
    struct map index = {0};

    array_append(&comparison->stacks, root);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        comparison->nodes[side] = add_paths(comparison, &index, side);
    find_pairs(comparison, &index);
    map_free(&index);
    link_children(comparison);
}
