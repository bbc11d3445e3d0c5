#include "analyzer/diff/compare.h"

#include "analyzer/diff/endings.h"
#include "analyzer/diff/presence.h"
#include "analyzer/diff/recording.h"
#include "analyzer/diff/stages.h"
#include "analyzer/views/summary.h"

#include <math.h>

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

    if (metric_holds_cpu(comparison->metric))
        add_doubts(comparison, side);
    if (profile->pairs != NONE && comparison->matches[side][profile->pairs] != NONE)
        comparison->pairs = comparison->matches[side][profile->pairs];
    array_each(row, &comparison->functions)
        row->has_partial_calls |= comparison->is_light && row->sides[side] &&
                                  row->sides[side]->is_uncounted && !row->function->is_marker;
    comparison->own_lines[side] = own_lines_of(profile);
    comparison->is_sampled |=
        profile_has_timing(profile, TIMING_SAMPLES) || profile_is_light(profile);
    comparison->sample_weight =
        fmax(comparison->sample_weight, sample_weight_of(profile, comparison->metric));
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
    figures_find_means(comparison);
    causes_charge(comparison);
    figures_judge(comparison);
    presence_decide(comparison);
    origins_find(comparison);
}
