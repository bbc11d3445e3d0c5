#include "analyzer/views/lines.h"

#include <string.h>

static int compare_places(const void *left_item, const void *right_item)
{
    const struct hot_line *left = left_item, *right = right_item;
    int order = strcmp(left->source.file, right->source.file);

    return order ? order
                 : COMPARE(map_pair(left->source.line, left->function),
                           map_pair(right->source.line, right->function));
}

static int compare_lines(const void *left_item, const void *right_item, void *context)
{
    const struct hot_line *left = left_item, *right = right_item;
    uint32_t metric = *(const uint32_t *)context;
    int order = COMPARE(right->self[metric], left->self[metric]);

    return order ? order : compare_places(left, right);
}

void hot_lines_sort_by_place(struct hot_lines *table)
{
    array_sort(&table->rows, compare_places);
}

void hot_lines_build(struct hot_lines *table, const struct profile *profile, uint32_t metric)
{
    struct map index = {0};

    *table = (struct hot_lines){0};
    array_each(hit, &profile->hits) {
        if (hit->site == NONE || !profile->sites.items[hit->site].source.file)
            continue;

        struct hot_line row = {.function = profile->paths.items[hit->path].function,
                               .source = profile->sites.items[hit->site].source};
        uint32_t *slot =
            map_slot(&index, map_pair(row.function, row.source.line), (uintptr_t)row.source.file);

        if (*slot == NONE)
            *slot = array_append(&table->rows, row);
        amount_add(&table->rows.items[*slot].self[hit->metric], hit->weight);
    }
    array_each(row, &table->rows)
        row->self[METRIC_CPU] = row->self[metric_of_hits(METRIC_CPU)];
    map_free(&index);
    if (table->rows.count > 1)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_lines,
                &metric);
}

void hot_lines_free(struct hot_lines *table)
{
    array_free(&table->rows);
}
