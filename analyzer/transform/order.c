#include "analyzer/transform/order.h"

#include "analyzer/model/rows.h"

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

// Calls `visit` for each index of a row of `target` that another table holds.
static inline void each_reference(struct profile *profile, int target,
                                  void (*visit)(uint32_t *index, uint32_t *numbers),
                                  uint32_t *numbers)
{
    for (int table = 0; table < TABLE_COUNT; table++) {
        each_column(column, table) {
            if (column->kind != COLUMN_INDEX || column->target != target || table == target)
                continue;
            for (size_t row = 0; row < profile_rows(profile, table)->count; row++)
                visit((uint32_t *)((char *)row_at(profile, table, row) + column->offset), numbers);
        }
    }
    if (target == TABLE(functions)) {
        visit(&profile->shortened, numbers);
        visit(&profile->pairs, numbers);
    }
}

static void mark(uint32_t *index, uint32_t *numbers)
{
    if (*index != NONE)
        numbers[*index] = 1;
}

static void renumber(uint32_t *index, uint32_t *numbers)
{
    if (*index != NONE)
        *index = numbers[*index];
}

// Keeps the rows that others name. Without `compare` they stay in their order.
static void order_named(struct profile *profile, int table, index_comparer *compare)
{
    struct rows *rows = profile_rows(profile, table);
    uint32_t *numbers = memory_allocate(rows->count, sizeof *numbers);
    ARRAY(uint32_t) order = {0};

    each_reference(profile, table, mark, numbers);
    for (uint32_t index = 0; index < rows->count; index++) {
        if (numbers[index])
            array_append(&order, index);
    }
    if (compare)
        array_sort_with(&order, compare, profile);
    array_each(index, &order)
        numbers[*index] = index - order.items;
    rearrange(rows->items, schemas[table].row_size, order.items, order.count);
    rows->count = order.count;
    each_reference(profile, table, renumber, numbers);
    array_free(&order);
    free(numbers);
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

static int compare_sites(const void *left_index, const void *right_index, void *profile)
{
    const struct site *left = ITEM(sites, left_index), *right = ITEM(sites, right_index);

    return COMPARE(left->module, right->module)
               ?: strcmp(left->source.file ?: "", right->source.file ?: "")
               ?: COMPARE(left->source.line, right->source.line)
               ?: COMPARE(left->address, right->address)
               ?: COMPARE(left, right);
}

// One that is named needs those around it, which come before it.
static void drop_unused_inlinings(struct profile *profile)
{
    struct inlining *inlinings = profile->inlinings.items;
    uint32_t *numbers = memory_allocate(profile->inlinings.count, sizeof *numbers), kept = 0;

    each_reference(profile, TABLE(inlinings), mark, numbers);
    for (size_t index = profile->inlinings.count; index-- > 0;) {
        if (numbers[index])
            mark(&inlinings[index].outer, numbers);
    }
    for (size_t index = 0; index < profile->inlinings.count; index++) {
        if (!numbers[index])
            continue;
        renumber(&inlinings[index].outer, numbers);
        inlinings[kept] = inlinings[index];
        numbers[index] = kept++;
    }
    profile->inlinings.count = kept;
    each_reference(profile, TABLE(inlinings), renumber, numbers);
    free(numbers);
}

void profile_order_sites(struct profile *profile)
{
    order_named(profile, TABLE(sites), compare_sites);
    drop_unused_inlinings(profile);
    order_named(profile, TABLE(inlined_functions), NULL);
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

// A level at a time, so that a path's parent already has its number.
static void order_paths(struct profile *profile)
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
    each_reference(profile, TABLE(paths), renumber, numbers);
    map_free(&profile->path_index);
    free(order);
    free(depths);
    free(numbers);
}

static int compare_tallies(const void *left_index, const void *right_index, void *profile)
{
    const struct tally *left = ITEM(tallies, left_index), *right = ITEM(tallies, right_index);

    return COMPARE(left->thread, right->thread) ?: COMPARE(left->path, right->path);
}

static void order_tallies(struct profile *profile)
{
    size_t count = profile->tallies.count;
    uint32_t *order = sorted_indices(count, compare_tallies, profile);

    rearrange(profile->tallies.items, sizeof(struct tally), order, count);
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++) {
        if (profile->values[metric].count == 0)
            continue;
        while (profile->values[metric].count < count)
            array_append(&profile->values[metric], 0);
        rearrange(profile->values[metric].items, sizeof(int64_t), order, count);
    }
    free(order);
}

void profile_order_all(struct profile *profile)
{
    order_named(profile, TABLE(functions), compare_functions);
    profile_order_sites(profile);
    order_paths(profile);
    order_tallies(profile);
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (table_has_keys(table))
            rows_sort(profile, table);
    }
}

void profile_drop_unused_functions(struct profile *profile)
{
    order_named(profile, TABLE(functions), NULL);
}

void profile_order_for_pack(struct profile *profile)
{
    profile_drop_unused_functions(profile);
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (schemas[table].owner == OWNER_ALL)
            rows_sort(profile, table);
    }
}
