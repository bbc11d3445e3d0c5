#include "analyzer/views/callers.h"

#include "analyzer/base/amount.h"

static uint32_t rank_of(const struct profile *profile, const struct function_table *functions,
                        uint32_t path)
{
    return path == NONE ? NONE : functions->ranks[profile->paths.items[path].function];
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct call_row *left = left_item, *right = right_item;
    int order =
        COMPARE(map_pair(left->caller, left->callee), map_pair(right->caller, right->callee));

    return order ? order : COMPARE(left->site, right->site);
}

static void cap_total(struct call_row *row, const struct function_table *functions)
{
    row->total[METRIC_TIME] =
        amount_clamp(row->total[METRIC_TIME], 0, functions->rows[row->callee].total[METRIC_TIME]);
}

void call_table_build(struct call_table *table, const struct profile *profile,
                      const struct function_table *functions)
{
    struct map index = {0};

    *table = (struct call_table){0};
    array_each(edge, &profile->edges) {
        struct call_row row = {.caller = rank_of(profile, functions, edge->caller),
                               .callee = rank_of(profile, functions, edge->callee),
                               .site = edge->site};
        uint32_t *slot = map_slot(&index, map_pair(row.caller, row.callee), row.site);

        if (*slot == NONE)
            *slot = array_append(&table->rows, row);
        amount_add(&table->rows.items[*slot].calls, edge->calls);
        amount_add(&table->rows.items[*slot].total[METRIC_TIME], edge->sum_ns);
    }
    map_free(&index);
    array_each(row, &table->rows)
        cap_total(row, functions);
    array_sort(&table->rows, compare_rows);
}

void call_table_free(struct call_table *table)
{
    array_free(&table->rows);
}

size_t call_table_pair(const struct call_table *table, const struct function_table *functions,
                       size_t first, struct call_row *pair)
{
    const struct call_row *rows = table->rows.items;
    size_t end = first;

    *pair =
        (struct call_row){.caller = rows[first].caller, .callee = rows[first].callee, .site = NONE};
    for (; end < table->rows.count && rows[end].caller == pair->caller &&
           rows[end].callee == pair->callee;
         end++) {
        amount_add(&pair->calls, rows[end].calls);
        amount_add(&pair->total[METRIC_TIME], rows[end].total[METRIC_TIME]);
    }
    cap_total(pair, functions);
    return end - first;
}
