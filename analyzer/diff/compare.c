#include "analyzer/diff/compare.h"

#include "analyzer/diff/endings.h"
#include "analyzer/diff/presence.h"
#include "analyzer/diff/recording.h"
#include "analyzer/diff/stages.h"
#include "analyzer/views/summary.h"

#include <math.h>

// Empties the copy of an array, and leaves the items to the original.
#define array_forget(array) (*(array) = (__typeof__(*(array))){0})

// Each side gives half, which makes their mean.
static void add_doubts(struct comparison *comparison, enum side side)
{
    const uint32_t *rows = comparison->matches[side];
    const struct profile *profile = comparison->profiles[side];
    struct function_table table = function_table_of(profile);

    for (size_t function = 0; function < profile->functions.count; function++) {
        if (rows[function] != NONE)
            comparison->functions.items[rows[function]].doubt +=
                (double)table.rows[table.row_of[function]].doubt_ns /
                (double)comparison->run_counts[side] / SIDE_COUNT;
    }
    function_table_free(&table);
}

static double sample_weight_of(const struct profile *profile, uint32_t metric)
{
    double samples = 0, weight = 0;

    if (event_of_metric(metric))
        return summarize_sampling(profile, metric).mean_weight;
    array_each(thread, &profile->threads) {
        samples += (double)thread->samples;
        weight += (double)thread->sampled_weight;
    }
    return samples > 0 ? weight / samples : 0;
}

static void add_side(struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];

    if (profile->pairs != NONE && comparison->matches[side][profile->pairs] != NONE)
        comparison->pairs = comparison->matches[side][profile->pairs];
    array_each(row, &comparison->functions)
        row->has_partial_calls |= comparison->is_light && row->sides[side] &&
                                  row->sides[side]->is_uncounted && !row->function->is_marker;
    comparison->own_lines[side] = own_lines_of(profile);
    comparison->is_sampled |=
        profile_has_timing(profile, TIMING_SAMPLES) || profile_is_light(profile);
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

static void measure(struct comparison *comparison, bool has_doubts)
{
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (metric_holds_cpu(comparison->metric) && !has_doubts)
            add_doubts(comparison, side);
        comparison->sample_weight =
            fmax(comparison->sample_weight,
                 sample_weight_of(comparison->profiles[side], comparison->metric));
    }
    figures_find_means(comparison);
    causes_charge(comparison);
    figures_judge(comparison);
    presence_decide(comparison);
    origins_find(comparison);
}

void comparison_build(struct comparison *comparison, const struct profile *const *profiles,
                      const char *const *labels, uint32_t metric)
{
    *comparison = (struct comparison){.profiles = {profiles[SIDE_OLD], profiles[SIDE_NEW]},
                                      .labels = {labels[SIDE_OLD], labels[SIDE_NEW]},
                                      .metric = metric,
                                      .is_light = profile_is_light(profiles[SIDE_NEW]),
                                      .lacks_hooks = profile_lacks_hooks(profiles[SIDE_OLD]) ||
                                                     profile_lacks_hooks(profiles[SIDE_NEW]),
                                      .pairs = NONE};
    match_runs(comparison);
    matching_pair_functions(comparison);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        add_side(comparison, side);
    tree_build(comparison);
    measure(comparison, false);
}

void comparison_remeasure(struct comparison *comparison, const struct comparison *base,
                          uint32_t metric)
{
    bool has_doubts = metric_holds_cpu(metric) && metric_holds_cpu(base->metric);

    *comparison = *base;
    comparison->borrows = true;
    comparison->metric = metric;
    comparison->sample_weight = 0;
    comparison->drift = (struct drift){.is_interleaved = base->drift.is_interleaved};
    comparison->strings = (struct string_pool){0};
    array_forget(&comparison->functions);
    array_forget(&comparison->ranking);
    array_forget(&comparison->stacks);
    array_forget(&comparison->warnings);
    array_forget(&comparison->obstacles);
    array_forget(&comparison->gates);
    array_each(row, &base->functions)
        array_append(&comparison->functions,
                     (struct compared_function){.sides = {row->sides[0], row->sides[1]},
                                                .function = row->function,
                                                .module = row->module,
                                                .is_library = row->is_library,
                                                .has_partial_calls = row->has_partial_calls,
                                                .doubt = has_doubts ? row->doubt : 0});
    array_reserve(&comparison->stacks, base->stacks.count);
    array_each(original, &base->stacks) {
        struct compared_stack stack = *original;

        stack.self = stack.total = stack.calls = (struct change){0};
        stack.by_calls = 0;
        array_append(&comparison->stacks, stack);
    }
    measure(comparison, has_doubts);
}
