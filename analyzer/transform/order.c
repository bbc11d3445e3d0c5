#include "analyzer/transform/order.h"

#include "analyzer/transform/sites.h"

#include <string.h>

typedef int index_comparer(const void *left, const void *right, void *profile);

#define ITEM(array, index)                                                                         \
    (&((const struct profile *)profile)->array.items[*(const uint32_t *)(index)])

static uint32_t *sorted_indices(size_t count, index_comparer *compare, void *context)
{
    uint32_t *indices = memory_allocate(count, sizeof *indices);

    for (size_t index = 0; index < count; index++)
        indices[index] = index;
    qsort_r(indices, count, sizeof *indices, compare, context);
    return indices;
}

// Item `order[n]` becomes the nth.
static void rearrange(void *items, size_t size, const uint32_t *order, size_t count)
{
    char *copy = memory_allocate(count, size);

    for (size_t index = 0; index < count; index++)
        memcpy(copy + index * size, (char *)items + order[index] * size, size);
    if (count > 0)
        memcpy(items, copy, count * size);
    free(copy);
}

static void renumber(uint32_t *index, const uint32_t *numbers)
{
    if (*index != NONE)
        *index = numbers[*index];
}

static int compare_functions(const void *left_index, const void *right_index, void *profile)
{
    const struct function *left = ITEM(functions, left_index),
                          *right = ITEM(functions, right_index);

    return COMPARE(left->module, right->module)
               ?: COMPARE(left->address, right->address)
               ?: COMPARE(left->kind, right->kind)
               ?: strcmp(left->symbol, right->symbol);
}

static void order_functions(struct profile *profile)
{
    size_t count = profile->functions.count;
    uint32_t *order = sorted_indices(count, compare_functions, profile);
    uint32_t *numbers = memory_allocate(count, sizeof *numbers);

    for (size_t index = 0; index < count; index++)
        numbers[order[index]] = index;
    rearrange(profile->functions.items, sizeof(struct function), order, count);
    renumber(&profile->shortened, numbers);
    array_each(path, &profile->paths)
        renumber(&path->function, numbers);
    array_each(spread, &profile->spreads)
        renumber(&spread->function, numbers);
    free(order);
    free(numbers);
}

static int compare_depths(const void *left, const void *right, void *depths)
{
    const uint32_t *depth = depths;

    return COMPARE(depth[*(const uint32_t *)left], depth[*(const uint32_t *)right]);
}

static int compare_paths(const void *left_index, const void *right_index, void *profile)
{
    const struct path *left = ITEM(paths, left_index), *right = ITEM(paths, right_index);

    return COMPARE(map_pair(left->parent, left->function), map_pair(right->parent, right->function))
               ?: COMPARE(left->site, right->site);
}

// A level at a time, so that a path's parent already has its number. Returns the new numbers.
static uint32_t *order_paths(struct profile *profile)
{
    size_t count = profile->paths.count;
    struct path *paths = profile->paths.items;
    uint32_t *depths = memory_allocate(count, sizeof *depths);
    uint32_t *numbers = memory_allocate(count, sizeof *numbers);

    for (size_t index = 0; index < count; index++)
        depths[index] = paths[index].parent == NONE ? 0 : depths[paths[index].parent] + 1;

    uint32_t *order = sorted_indices(count, compare_depths, depths);

    for (size_t first = 0, end = 0; first < count;) {
        for (; end < count && depths[order[end]] == depths[order[first]]; end++)
            renumber(&paths[order[end]].parent, numbers);
        qsort_r(order + first, end - first, sizeof *order, compare_paths, profile);
        for (; first < end; first++)
            numbers[order[first]] = first;
    }
    rearrange(paths, sizeof *paths, order, count);
    map_free(&profile->path_index);
    free(order);
    free(depths);
    return numbers;
}

#define BY(high, low) COMPARE(map_pair(left->high, left->low), map_pair(right->high, right->low))

static int compare_tallies(const void *left_index, const void *right_index, void *profile)
{
    const struct tally *left = ITEM(tallies, left_index), *right = ITEM(tallies, right_index);

    return BY(thread, path);
}

static void order_tallies(struct profile *profile)
{
    size_t count = profile->tallies.count;
    uint32_t *order = sorted_indices(count, compare_tallies, profile);

    rearrange(profile->tallies.items, sizeof(struct tally), order, count);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (profile->values[metric].count == 0)
            continue;
        while (profile->values[metric].count < count)
            array_append(&profile->values[metric], 0);
        rearrange(profile->values[metric].items, sizeof(int64_t), order, count);
    }
    free(order);
}

static int compare_edges(const void *left_item, const void *right_item)
{
    const struct edge *left = left_item, *right = right_item;

    return BY(thread, callee) ?: BY(caller, site);
}

static int compare_hits(const void *left_item, const void *right_item)
{
    const struct hit *left = left_item, *right = right_item;

    return BY(thread, path) ?: BY(site, own_site) ?: COMPARE(left->metric, right->metric);
}

static int compare_waits(const void *left_item, const void *right_item)
{
    const struct wait *left = left_item, *right = right_item;

    return BY(thread, path)
               ?: BY(site, kind)
               ?: COMPARE(left->module, right->module)
               ?: COMPARE(left->address, right->address);
}

static int compare_spreads(const void *left_item, const void *right_item)
{
    const struct rank_spread *left = left_item, *right = right_item;

    return BY(metric, is_total) ?: COMPARE(left->function, right->function);
}

static int compare_subtotals(const void *left_item, const void *right_item)
{
    const struct subtotal *left = left_item, *right = right_item;

    return BY(thread, metric);
}

static int compare_warnings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void profile_order_all(struct profile *profile)
{
    order_functions(profile);
    profile_order_sites(profile);

    uint32_t *paths = order_paths(profile);

    array_each(tally, &profile->tallies)
        renumber(&tally->path, paths);
    array_each(edge, &profile->edges) {
        renumber(&edge->caller, paths);
        renumber(&edge->callee, paths);
    }
    array_each(hit, &profile->hits)
        renumber(&hit->path, paths);
    array_each(wait, &profile->waits)
        renumber(&wait->path, paths);
    free(paths);

    order_tallies(profile);
    array_sort(&profile->edges, compare_edges);
    array_sort(&profile->hits, compare_hits);
    array_sort(&profile->waits, compare_waits);
    array_sort(&profile->spreads, compare_spreads);
    array_sort(&profile->subtotals, compare_subtotals);
    array_sort(&profile->warnings, compare_warnings);
}
