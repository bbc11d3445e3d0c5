#include "analyzer/views/lines.h"

static int compare_places(const void *left_item, const void *right_item)
{
    const struct hot_line *left = left_item, *right = right_item;

    return compare_sources(left->source, right->source) ?: COMPARE(left->function, right->function);
}

static int compare_lines(const void *left_item, const void *right_item, void *context)
{
    const struct hot_line *left = left_item, *right = right_item;
    uint32_t metric = *(const uint32_t *)context;

    return COMPARE(right->self[metric], left->self[metric]) ?: compare_places(left, right);
}

struct hot_lines hot_lines_of(const struct profile *profile, uint32_t metric, enum sort_key key)
{
    struct hot_lines table = {0};
    struct map index = {0};

    array_each(hit, &profile->hits) {
        if (hit->site == NONE || !profile->sites.items[hit->site].source.file)
            continue;

        struct hot_line row = {.function = profile->paths.items[hit->path].function,
                               .source = profile->sites.items[hit->site].source};
        uint32_t line = map_find_or_append(&index, map_pair(row.function, row.source.line),
                                           (uintptr_t)row.source.file, &table.rows, row);

        amount_add(&table.rows.items[line].self[hit->metric], hit->weight);
    }
    array_each(row, &table.rows)
        row->self[METRIC_CPU] = row->self[metric_of_hits(METRIC_CPU)];
    map_free(&index);
    if (key == SORT_NAME)
        array_sort(&table.rows, compare_places);
    else
        array_sort_with(&table.rows, compare_lines, &metric);
    return table;
}
