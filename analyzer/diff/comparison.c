#include "analyzer/diff/comparison.h"

#include "analyzer/diff/causes.h"
#include "analyzer/diff/endings.h"
#include "analyzer/diff/figures.h"
#include "analyzer/diff/matching.h"
#include "analyzer/diff/recording.h"
#include "analyzer/diff/suite.h"
#include "analyzer/diff/tree.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const verdict_names[] = {
    [VERDICT_SAME] = "same",
    [VERDICT_NOISE] = "noise",
    [VERDICT_UNKNOWN] = "unknown",
    [VERDICT_SIGNIFICANT] = "significant",
};

const char *const side_names[SIDE_COUNT] = {"old", "new"};

bool metric_follows_speed(enum metric metric)
{
    return metric_holds_cpu(metric) || metric == METRIC_EVENTS;
}

// Each side gives half, which makes their mean.
static void add_doubts(struct comparison *comparison, enum side side)
{
    const uint32_t *rows = comparison->matches[side];
    const struct profile *profile = comparison->profiles[side];
    struct function_table table;

    function_table_build(&table, profile);
    for (size_t function = 0; function < profile->functions.count; function++) {
        if (rows[function] != NONE)
            comparison->functions.items[rows[function]].doubt +=
                (double)table.rows[table.ranks[function]].doubt_ns /
                (double)comparison->run_counts[side] / SIDE_COUNT;
    }
    function_table_free(&table);
}

static double sample_weight_of(const struct profile *profile)
{
    double samples = 0, weight = 0;

    array_each(thread, &profile->threads) {
        samples += (double)thread->samples;
        weight += (double)thread->sampled_weight;
    }
    return samples > 0 ? weight / samples : 0;
}

static void add_side(struct comparison *comparison, enum side side, struct sources *sources)
{
    const struct profile *profile = comparison->profiles[side];

    if (metric_holds_cpu(comparison->metric))
        add_doubts(comparison, side);
    comparison->sample_weight = fmax(comparison->sample_weight, sample_weight_of(profile));
    array_each(function, &profile->functions)
        sources->is_throttled |= function->is_throttled;
    array_each(warning, &profile->warnings)
        comparison_warn(comparison, "In %s: %s", comparison->labels[side], *warning);
}

static void match_runs(struct comparison *comparison)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        runs_find(&comparison->runs[side], comparison->profiles[side]);
    suite_match(comparison);
    comparison->knows_noise =
        comparison->run_counts[SIDE_OLD] > 1 || comparison->run_counts[SIDE_NEW] > 1;
    comparison->drift.is_interleaved =
        runs_are_interleaved(&comparison->runs[SIDE_OLD], &comparison->runs[SIDE_NEW]);
    endings_check(comparison);
    recording_check(comparison);

    const char *mismatch = recording_mismatch(comparison, comparison->metric);

    if (mismatch)
        comparison_warn(comparison, "%s", mismatch);
}

void comparison_build(struct comparison *comparison, const struct profile *const *profiles,
                      const char *const *labels, enum metric metric)
{
    struct sources sources = {0};

    *comparison = (struct comparison){.profiles = {profiles[SIDE_OLD], profiles[SIDE_NEW]},
                                      .labels = {labels[SIDE_OLD], labels[SIDE_NEW]},
                                      .metric = metric};
    match_runs(comparison);
    match_functions(comparison);
    tree_build(comparison, sources.nodes);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        add_side(comparison, side, &sources);
    figures_measure(comparison, &sources);
    tree_find_sites(comparison, sources.nodes);
    find_causes(comparison);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        free(sources.nodes[side]);
}

void comparison_free(struct comparison *comparison)
{
    array_free(&comparison->functions);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        runs_free(&comparison->runs[side]);
        free(comparison->matches[side]);
    }
    array_free(&comparison->ranking);
    array_free(&comparison->stacks);
    array_free(&comparison->warnings);
    array_free(&comparison->obstacles);
    array_free(&comparison->gates);
    string_pool_free(&comparison->strings);
}

struct order {
    const struct compared_function *rows;
    enum sort_key key;
};

static double size_of_change(const struct compared_function *row, enum sort_key key)
{
    if (key == SORT_NAME)
        return 0;
    return fabs(change_delta(key == SORT_SELF    ? &row->self
                             : key == SORT_CALLS ? &row->calls
                                                 : &row->total));
}

static int compare_changes(const void *left_item, const void *right_item, void *context)
{
    const struct order *order = context;
    const struct compared_function *left = &order->rows[*(const uint32_t *)left_item];
    const struct compared_function *right = &order->rows[*(const uint32_t *)right_item];
    int result = COMPARE(size_of_change(right, order->key), size_of_change(left, order->key));

    if (result == 0)
        result = strcmp(left->function->name, right->function->name);
    return result ? result : COMPARE(left, right);
}

void comparison_sort(struct comparison *comparison, enum sort_key key)
{
    if (key != SORT_DEFAULT && comparison->ranking.count > 1)
        qsort_r(comparison->ranking.items, comparison->ranking.count, sizeof(uint32_t),
                compare_changes, &(struct order){comparison->functions.items, key});
}

struct readable readable_delta(enum metric metric, double delta)
{
    struct readable result = {"0"};
    const char *sign = delta < 0 ? "-" : "+";

    if (fabs(delta) >= 0.5)
        snprintf(result.text, sizeof result.text, "%s%.30s", sign,
                 metrics[metric].readable(amount_round(fabs(delta))).text);
    else if (delta != 0) // a mean of whole numbers
        snprintf(result.text, sizeof result.text, "%s%.1f", sign, fabs(delta));
    return result;
}

struct readable readable_ratio(const struct change *change)
{
    struct readable result = {"0%"};

    if (change_delta(change) == 0)
        return result;
    if (change->values[SIDE_OLD] == 0)
        return (struct readable){"new"};

    double percent = 100 * change_delta(change) / change->values[SIDE_OLD];

    snprintf(result.text, sizeof result.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    return result;
}

enum verdict function_verdict(const struct compared_function *function)
{
    return (enum verdict)amount_max(amount_max(function->self.verdict, function->total.verdict),
                                    function->calls.verdict);
}
