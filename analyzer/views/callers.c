#include "analyzer/views/callers.h"

#include "analyzer/model/sites.h"
#include "analyzer/views/summary.h"

static uint32_t row_of_path(const struct profile *profile, const struct function_table *functions,
                            uint32_t path)
{
    return path == NONE ? NONE : functions->row_of[profile->paths.items[path].function];
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct call_row *left = left_item, *right = right_item;

    return COMPARE(left->caller, right->caller)
               ?: COMPARE(left->callee, right->callee)
               ?: COMPARE(left->site, right->site);
}

static void cap_totals(struct call_row *row, const struct function_table *functions,
                       uint32_t metric)
{
    const int64_t *limits = functions->rows[row->callee].total;

    row->total = amount_clamp(row->total, 0, limits[metric]);
    row->total_ns = amount_clamp(row->total_ns, 0, limits[METRIC_TIME]);
    row->cpu_ns = amount_min(row->cpu_ns, limits[METRIC_CPU]);
    row->wait_ns = amount_min(row->wait_ns, limits[METRIC_WAIT]);
}

struct builder {
    struct call_table *table;
    const struct profile *profile;
    const struct function_table *functions;
    const uint32_t *by_line; // see sites_by_line
    bool is_partial;         // it leaves out the sites that are NONE there
    struct map index;
};

static void add_edge(struct builder *builder, const struct edge *edge)
{
    struct call_row added = {
        .caller = row_of_path(builder->profile, builder->functions, edge->caller),
        .callee = row_of_path(builder->profile, builder->functions, edge->callee),
        // Light mode's stacks leave out the code that starts a thread, and so its site.
        .site = edge->caller == NONE && path_is_of_pairs(builder->profile, edge->callee)
                    ? NONE
                    : first_on_line(builder->by_line, edge->site),
        .min_ns = INT64_MAX,
        .max_ns = INT64_MIN};

    if (builder->is_partial && added.site == NONE)
        return;

    uint32_t index = map_find_or_append(&builder->index, map_pair(added.caller, added.callee),
                                        added.site, &builder->table->rows, added);
    struct call_row *row = &builder->table->rows.items[index];

    amount_add(&row->calls, edge->calls);
    row->min_ns = amount_min(row->min_ns, edge->min_ns);
    row->max_ns = amount_max(row->max_ns, edge->max_ns);
    amount_add(&row->timed_calls, edge->min_ns <= edge->max_ns ? edge->calls : 0);
    amount_add(&row->sum_ns, edge->sum_ns);
}

static void add_paths(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    int64_t *totals = path_totals(profile, builder->table->metric);
    int64_t *times = path_totals(profile, METRIC_TIME);
    int64_t *waits = path_totals(profile, METRIC_WAIT);

    for (size_t index = 0; index < profile->paths.count; index++) {
        const struct path *path = &profile->paths.items[index];
        uint32_t site = first_on_line(builder->by_line, path->site);

        if (builder->is_partial && site == NONE)
            continue;

        uint32_t row = map_find(&builder->index,
                                map_pair(row_of_path(profile, builder->functions, path->parent),
                                         builder->functions->row_of[path->function]),
                                site);

        if (row == NONE)
            continue;
        amount_add(&builder->table->rows.items[row].total, totals[index]);
        amount_add(&builder->table->rows.items[row].total_ns, times[index]);
        amount_add(&builder->table->rows.items[row].wait_ns, waits[index]);
    }
    free(totals);
    free(times);
    free(waits);
}

static void add_time_off_paths(struct call_row *row, const int64_t *callee_totals)
{
    int64_t more_ns =
        amount_difference(amount_min(row->sum_ns, callee_totals[METRIC_TIME]), row->total_ns);
    double share_waiting =
        (double)callee_totals[METRIC_WAIT] /
        (double)amount_max(amount_sum(callee_totals[METRIC_CPU], callee_totals[METRIC_WAIT]), 1);

    if (more_ns > 0) {
        row->total_ns += more_ns;
        amount_add(&row->wait_ns, amount_round(share_waiting * (double)more_ns));
    }
    row->cpu_ns = amount_max(row->total_ns - row->wait_ns, 0);
}

// The paths lack folded calls, and the durations lack samples and what follows a tail call.
static void finish_row(const struct builder *builder, struct call_row *row)
{
    uint32_t metric = builder->table->metric;

    if (builder->profile->lacks_extremes) {
        row->min_ns = 0;
        row->max_ns = INT64_MAX;
    }
    add_time_off_paths(row, builder->functions->rows[row->callee].total);
    row->total = metric == METRIC_TIME    ? row->total_ns
                 : metric == METRIC_CPU   ? row->cpu_ns
                 : metric == METRIC_WAIT  ? row->wait_ns
                 : metric == METRIC_CALLS ? amount_max(row->total, row->calls)
                                          : row->total;
    cap_totals(row, builder->functions, metric);
    row->max_ns = amount_clamp(row->max_ns, 0, row->total_ns);
    row->min_ns = amount_clamp(row->min_ns, 0, row->max_ns);
    row->mean_ns =
        amount_clamp(row->sum_ns / amount_max(row->timed_calls, 1), row->min_ns, row->max_ns);
}

static struct call_table build(struct builder builder, uint32_t metric)
{
    struct call_table table = {.metric = metric};

    builder.table = &table;
    array_each(edge, &builder.profile->edges)
        add_edge(&builder, edge);
    add_paths(&builder);
    array_each(row, &table.rows)
        finish_row(&builder, row);
    map_free(&builder.index);
    array_sort(&table.rows, compare_rows);
    return table;
}

struct call_table call_table_of(const struct profile *profile,
                                const struct function_table *functions, uint32_t metric)
{
    uint32_t *by_line = sites_by_line(profile);
    struct call_table table =
        build((struct builder){.profile = profile, functions, by_line}, metric);

    free(by_line);
    return table;
}

struct call_table call_table_of_sites(const struct profile *profile,
                                      const struct function_table *functions, uint32_t metric,
                                      const uint32_t *groups)
{
    return build((struct builder){.profile = profile, functions, groups, .is_partial = true},
                 metric);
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
        amount_add(&pair->total, rows[end].total);
        amount_add(&pair->total_ns, rows[end].total_ns);
        amount_add(&pair->cpu_ns, rows[end].cpu_ns);
        amount_add(&pair->wait_ns, rows[end].wait_ns);
    }
    cap_totals(pair, functions, table->metric);
    return end - first;
}
