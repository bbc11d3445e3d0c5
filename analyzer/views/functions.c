#include "analyzer/views/functions.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/graph.h"
#include "analyzer/model/paths.h"
#include "analyzer/transform/reduce.h"
#include "analyzer/views/summary.h"

#include <math.h>

// Of a total: what may come after tail calls before the durations are marked.
#define SHARE_AFTER_JUMPS 0.1

// Of a total of CPU time or of waiting: what may be missing before it is marked.
#define SHARE_UNSPLIT 0.01

// Of the time in light mode's stacks: what may be in cut ones before their callers are marked.
#define SHARE_CUT 0.01

// What the edges say of a function, beyond what goes straight into its row.
struct edge_sums {
    int64_t sum_ns;
    double doubt_ns;
    int64_t timed_calls;
    bool is_timed, is_sampled; // in any thread
    bool hides_open_calls;
};

// Rows and sums are by function until the rows are sorted.
struct builder {
    const struct profile *profile;
    struct function_row *rows;
    struct edge_sums *sums;
};

static uint32_t function_of(const struct profile *profile, uint32_t path)
{
    return profile->paths.items[path].function;
}

static void add_path_values(struct builder *builder, uint32_t metric, const bool *is_outermost)
{
    const struct profile *profile = builder->profile;
    int64_t *selves = path_selves(profile, metric), *totals = path_totals(profile, metric);

    for (size_t path = 0; path < profile->paths.count; path++) {
        struct function_row *row = &builder->rows[function_of(profile, path)];

        amount_add(&row->self[metric], selves[path]);
        if (metric_is_of_pairs(profile, metric))
            row->total[metric] = row->self[metric];
        else if (is_outermost[path])
            amount_add(&row->total[metric], totals[path]);
    }
    free(selves);
    free(totals);
}

static void add_tree_values(struct builder *builder)
{
    bool *is_outermost = outermost_paths(builder->profile);

    for (uint32_t metric = 0; metric < builder->profile->metrics.count; metric++) {
        if (builder->profile->values[metric].count > 0)
            add_path_values(builder, metric, is_outermost);
    }
    free(is_outermost);
}

// Returns whether any edge has time off its path.
static bool add_edges(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    bool has_time_off_path = false;

    array_each(edge, &profile->edges) {
        uint32_t callee = function_of(profile, edge->callee);
        struct function_row *row = &builder->rows[callee];
        struct edge_sums *sums = &builder->sums[callee];
        const struct thread *thread = &profile->threads.items[edge->thread];
        enum timing timing = profile->processes.items[thread->process].timing;
        double doubt_ns = (double)edge->calls * thread->call_doubt_ns;

        sums->is_timed |= timing == TIMING_CYCLES;
        sums->is_sampled |= timing_is_sampled(timing);
        amount_add(&sums->timed_calls, timing == TIMING_CYCLES ? edge->calls : 0);
        amount_add(&row->calls, edge->calls);
        row->min_ns = amount_min(row->min_ns, edge->min_ns);
        row->max_ns = amount_max(row->max_ns, edge->max_ns);
        amount_add(&sums->sum_ns, edge->sum_ns);
        sums->hides_open_calls |= edge->hides_open_calls;
        sums->doubt_ns += doubt_ns;
        if (edge->caller != NONE)
            builder->sums[function_of(profile, edge->caller)].doubt_ns += doubt_ns;
        has_time_off_path |= edge->has_time_off_path;
    }
    return has_time_off_path;
}

// The call graph, with arcs from callee to caller.
static void build_callers_graph(struct graph *graph, const struct profile *profile)
{
    ARRAY(struct arc) arcs = {0};

    array_each(edge, &profile->edges) {
        if (edge->caller != NONE)
            array_append(&arcs, (struct arc){function_of(profile, edge->callee),
                                             function_of(profile, edge->caller)});
    }
    graph_build(graph, profile->functions.count, arcs.items, arcs.count);
    array_free(&arcs);
}

// By function: whether it may have been on the stack while time went to a path that lacks it.
static bool *find_short_totals(const struct profile *profile, const struct graph *callers)
{
    bool *is_short = memory_allocate(profile->functions.count, sizeof *is_short);
    bool *has_stand_in = memory_allocate(profile->functions.count, sizeof *has_stand_in);

    array_each(path, &profile->paths) {
        if (path->parent != NONE && function_of(profile, path->parent) == profile->shortened)
            has_stand_in[path->function] = true;
    }
    array_each(edge, &profile->edges) {
        uint32_t callee = function_of(profile, edge->callee);

        is_short[callee] |= edge->has_time_off_path;
        if (edge->caller != NONE)
            is_short[function_of(profile, edge->caller)] |= has_stand_in[callee];
    }
    graph_spread(callers, is_short);
    free(has_stand_in);
    return is_short;
}

// All that lies below the markers, which is where time off its path went.
static struct amounts sum_markers(const struct builder *builder)
{
    struct amounts sums = {0};

    for (size_t function = 0; function < builder->profile->functions.count; function++) {
        if (!builder->rows[function].function->is_marker)
            continue;
        amount_add(&sums.values[METRIC_CPU], builder->rows[function].total[METRIC_CPU]);
        amount_add(&sums.values[METRIC_WAIT], builder->rows[function].total[METRIC_WAIT]);
    }
    return sums;
}

// Durations do not tell CPU time from waiting, so each gains only what cannot be the other.
static void add_time_off_path(struct function_row *row, int64_t off_path_ns,
                              const struct amounts *markers)
{
    amount_add(&row->total[METRIC_TIME], off_path_ns);
    amount_add(&row->total[METRIC_CPU], amount_max(off_path_ns - markers->values[METRIC_WAIT], 0));
    amount_add(&row->total[METRIC_WAIT],
               amount_clamp(off_path_ns - markers->values[METRIC_CPU], 0,
                            amount_min(off_path_ns, markers->values[METRIC_WAIT])));
}

// The calls of a function that is in no cycle never overlap, so their durations add up to its
// total.
static void restore_short_totals(struct builder *builder)
{
    struct graph callers;

    build_callers_graph(&callers, builder->profile);

    bool *is_short = find_short_totals(builder->profile, &callers);
    bool *in_cycle = graph_find_cycles(&callers);
    struct amounts markers = sum_markers(builder);

    for (size_t function = 0; function < callers.node_count; function++) {
        struct function_row *row = &builder->rows[function];
        const struct edge_sums *sums = &builder->sums[function];

        if (!is_short[function])
            continue;

        int64_t least_ns = in_cycle[function] ? (builder->profile->lacks_extremes ? 0 : row->max_ns)
                                              : sums->sum_ns;

        if (least_ns > row->total[METRIC_TIME])
            add_time_off_path(row, least_ns - row->total[METRIC_TIME], &markers);
        row->has_time_off_path = true;
        row->lacks_paths =
            in_cycle[function] || sums->hides_open_calls || sums->is_sampled || !sums->is_timed;
    }
    free(is_short);
    free(in_cycle);
    graph_free(&callers);
}

// Recursive calls are folded onto an earlier frame, and the inlined frames between the two are
// lost.
static void mark_inlined_in_cycles(struct builder *builder)
{
    struct graph callers;

    build_callers_graph(&callers, builder->profile);

    bool *in_cycle = graph_find_cycles(&callers);

    for (size_t function = 0; function < callers.node_count; function++)
        builder->rows[function].lacks_paths |=
            in_cycle[function] && builder->rows[function].function->is_inlined;
    free(in_cycle);
    graph_free(&callers);
}

// Whatever calls the outermost function of a cut stack, however indirectly, may have been on it.
// So may its thread's first function, though no counted call leads there.
static void mark_callers_of_cut_stacks(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    bool *is_cut = memory_allocate(profile->functions.count, sizeof *is_cut);
    bool *is_short = memory_allocate(profile->functions.count, sizeof *is_short);
    struct graph callers;

    array_each(path, &profile->paths) {
        if (path->parent == NONE)
            continue;

        const struct function *above =
            &profile->functions.items[function_of(profile, path->parent)];

        is_cut[path->function] |= function_is_marker(above, CUT_MARKER);
    }
    array_each(edge, &profile->edges) {
        if (edge->caller != NONE)
            is_short[function_of(profile, edge->caller)] |=
                is_cut[function_of(profile, edge->callee)];
        else if (profile->threads.items[edge->thread].cut_ns > 0)
            is_short[function_of(profile, edge->callee)] = true;
    }
    build_callers_graph(&callers, profile);
    graph_spread(&callers, is_short);
    for (size_t function = 0; function < profile->functions.count; function++)
        builder->rows[function].lacks_paths |=
            is_short[function] && !profile->functions.items[function].is_marker;
    graph_free(&callers);
    free(is_short);
    free(is_cut);
}

// Durations and totals are measured apart, so noise and rounding can put them out of order.
static void finish_durations(struct function_row *row, const struct edge_sums *sums)
{
    int64_t mean_ns = sums->sum_ns / amount_max(sums->timed_calls, 1);

    if (row->min_ns > row->max_ns) // no call's duration is known
        row->min_ns = row->max_ns =
            sums->timed_calls ? row->total[METRIC_TIME] / sums->timed_calls : 0;
    row->max_ns = amount_clamp(row->max_ns, 0, row->total[METRIC_TIME]);
    row->min_ns = amount_clamp(row->min_ns, 0, row->max_ns);
    row->mean_ns = amount_clamp(mean_ns, row->min_ns, row->max_ns);
    row->durations_are_lower_bounds =
        row->function->jumps_out ||
        (row->function->makes_tail_calls && sums->timed_calls > 0 &&
         (double)sums->sum_ns < (1 - SHARE_AFTER_JUMPS) * (double)row->total[METRIC_TIME]);
}

enum bound function_bound(const struct function *function, uint32_t metric)
{
    if (function->is_throttled)
        return BOUND_THROTTLED;
    if (function->lacks_own_time && metric_is_time(metric))
        return BOUND_INLINED;
    return function->jumps_out && metric_is_time(metric) ? BOUND_JUMPS_OUT : BOUND_NONE;
}

static bool lacks_unsplit_time(const struct function_row *row, uint32_t metric)
{
    int64_t unsplit_ns =
        row->total[METRIC_TIME] - amount_sum(row->total[METRIC_CPU], row->total[METRIC_WAIT]);

    return row->has_time_off_path && (metric == METRIC_CPU || metric == METRIC_WAIT) &&
           (double)unsplit_ns > SHARE_UNSPLIT * (double)row->total[metric];
}

enum bound row_total_bound(const struct function_row *row, uint32_t metric)
{
    enum bound bound = function_bound(row->function, metric);

    return bound == BOUND_NONE && (row->lacks_paths || lacks_unsplit_time(row, metric))
               ? BOUND_LOST_PATHS
               : bound;
}

static void finish_row(struct function_row *row, const struct edge_sums *sums, double sample_ns,
                       bool lacks_extremes)
{
    double doubt_ns = sums->doubt_ns;

    // Two standard deviations of a count of n samples are 2 * sqrt(n) of them.
    if (sums->is_sampled)
        doubt_ns +=
            2 * sqrt((double)amount_max(row->self[METRIC_TIME] - row->self[METRIC_WAIT], 0) *
                     sample_ns);
    if (lacks_extremes) {
        row->min_ns = 0;
        row->max_ns = INT64_MAX;
    }
    finish_durations(row, sums);
    row->doubt_ns = row->function->is_marker ? 0 : amount_round(doubt_ns);
    row->total_is_lower_bound = row_total_bound(row, METRIC_TIME) != BOUND_NONE;
}

struct ordering {
    uint32_t metric;
    enum sort_key key;
};

static struct figures figures_of(const struct function_row *row, uint32_t metric)
{
    return (struct figures){
        row->function->name, row->self[metric], row->total[metric],      row->calls,
        row->mean_ns,        row->max_ns,       (uintptr_t)row->function};
}

static int compare_rows(const void *left_item, const void *right_item, void *context)
{
    const struct ordering *ordering = context;
    struct figures left = figures_of(left_item, ordering->metric);
    struct figures right = figures_of(right_item, ordering->metric);

    return figures_compare(&left, &right, ordering->key);
}

void function_table_sort(struct function_table *table, const struct profile *profile,
                         uint32_t metric, enum sort_key key)
{
    qsort_r(table->rows, table->count, sizeof *table->rows, compare_rows,
            &(struct ordering){metric, key});
    for (size_t index = 0; index < table->count; index++)
        table->row_of[table->rows[index].function - profile->functions.items] = index;
}

struct function_table function_table_of(const struct profile *profile)
{
    size_t count = profile->functions.count;
    double sample_ns = summarize_sampling(profile, METRIC_TIME).mean_weight;
    double rooted_share = profile_rooted_share(profile);
    bool has_inlined = false;
    struct builder builder = {.profile = profile,
                              .rows = memory_allocate(count, sizeof *builder.rows),
                              .sums = memory_allocate(count, sizeof *builder.sums)};

    for (size_t function = 0; function < count; function++)
        builder.rows[function] =
            (struct function_row){.function = &profile->functions.items[function],
                                  .min_ns = INT64_MAX,
                                  .max_ns = INT64_MIN};
    array_each(function, &profile->functions)
        has_inlined |= function->is_inlined;
    add_tree_values(&builder);
    if (add_edges(&builder) || profile->shortened != NONE)
        restore_short_totals(&builder);
    if (rooted_share >= 0 && rooted_share < 1 - SHARE_CUT)
        mark_callers_of_cut_stacks(&builder);
    if (has_inlined)
        mark_inlined_in_cycles(&builder);
    for (size_t function = 0; function < count; function++)
        finish_row(&builder.rows[function], &builder.sums[function], sample_ns,
                   profile->lacks_extremes);
    free(builder.sums);

    struct function_table table = {builder.rows, memory_allocate(count, sizeof(uint32_t)), count};

    if (profile->pairs != NONE) {
        struct function_row marker = table.rows[profile->pairs];

        table.rows[profile->pairs] = table.rows[--table.count];
        table.rows[table.count] = marker;
        table.row_of[profile->pairs] = table.count;
    }
    function_table_sort(&table, profile, profile_default_metric(profile), SORT_SELF);
    return table;
}

void function_table_free(struct function_table *table)
{
    free(table->rows);
    free(table->row_of);
}

void profile_hide_small(struct profile *profile, uint32_t metric, double share)
{
    bool *hidden = memory_allocate(profile->functions.count, sizeof *hidden);
    struct function_table table = function_table_of(profile);
    int64_t whole = sum_of_metric(profile, metric);

    for (size_t index = 0; index < table.count; index++)
        hidden[table.rows[index].function - profile->functions.items] =
            table.rows[index].total[metric] < amount_round(share * (double)whole);
    function_table_free(&table);
    profile_reduce(profile, &(struct reduction){.hidden = hidden});
    free(hidden);
}
