// Tells changes from noise. Once a side has several runs, a count must pass the first of these
// tests to be significant, and a time all three:
//
// 1. It is beyond the scatter between runs, by Student's t test. The chance of any false alarm
//    among all functions is held to FALSE_ALARM_CHANCE, for each of self, total and calls.
// 2. It is beyond the machine's drift (drift.h); or beyond LEAST_CHANGE if the runs took turns, as
//    both sides then met the same machine.
// 3. It is beyond the errors that every run shares: the doubt of a self time, and
//    SIGMAS_OF_SAMPLING standard deviations of a count of samples.
//
// With one run a side the scatter is unknown. A count that differs is then significant, and a time
// is unknown, or noise if it is sampled and fails the third test.
//
// The runs are gone through twice: for the means, and then for the scatter about them. Noise grows
// with a time, so the test is on logarithms.
#include "analyzer/diff/stages.h"

#include "analyzer/diff/drift.h"
#include "analyzer/diff/recording.h"
#include "analyzer/diff/statistics.h"

#include <math.h>
#include <string.h>

// The chance of a false alarm that is accepted for each kind of figure, over all functions.
#define FALSE_ALARM_CHANCE 0.01

// Added to a time before its logarithm is taken, as a share of the program's: it keeps a time that
// is at or near zero from looking like a huge ratio.
#define LOG_OFFSET_SHARE 1e-4

// Runs that took turns still differ by this much for reasons such as the code's alignment.
#define LEAST_CHANGE 0.02

#define SIGMAS_OF_SAMPLING 3

// Only functions have a COST.
enum figure { SELF, TOTAL, CALLS, COST, FIGURE_COUNT };

struct scatter {
    struct moments plain;
    struct moments normalized; // with each run's own speed taken out
};

// An item is a stack or, after all of those, a function.
struct meter {
    struct comparison *comparison;
    size_t stack_count, item_count;
    bool is_time;                           // or any other measurement that has noise of its own
    bool is_throttled;                      // so that calls are not exact
    double (*values)[FIGURE_COUNT];         // by item, in the latest repeat
    struct scatter (*scatters)[SIDE_COUNT]; // by item and figure
    double log_offsets[FIGURE_COUNT];
    struct drift_model drift;
};

static struct change *change_of(const struct meter *meter, size_t item, enum figure figure)
{
    struct comparison *comparison = meter->comparison;

    if (item < meter->stack_count) {
        struct compared_stack *stack = &comparison->stacks.items[item];

        return figure == SELF ? &stack->self : figure == TOTAL ? &stack->total : &stack->calls;
    }

    struct compared_function *row = &comparison->functions.items[item - meter->stack_count];

    return (struct change *[]){&row->self, &row->total, &row->calls, &row->cost}[figure];
}

static enum figure figure_count(const struct meter *meter, size_t item)
{
    return item < meter->stack_count ? COST : FIGURE_COUNT;
}

static struct scatter *scatters_of(const struct meter *meter, size_t item, enum figure figure)
{
    size_t functions_before = item > meter->stack_count ? item - meter->stack_count : 0;

    return meter->scatters[item * COST + functions_before + figure];
}

static void add_run(struct meter *meter, enum side side, const struct run *run)
{
    const struct comparison *comparison = meter->comparison;
    const struct profile *profile = comparison->profiles[side];

    array_each(tally, &run->tallies) {
        uint32_t node = comparison->nodes[side][profile->tallies.items[*tally].path];
        double *values = meter->values[node];

        values[SELF] += run->weight * (double)profile_value(profile, comparison->metric, *tally);
        values[CALLS] += run->weight * (double)profile_value(profile, METRIC_CALLS, *tally);
    }
}

// The root's calls are the whole program's.
static void measure_repeat(struct meter *meter, enum side side, const struct repeat *repeat)
{
    const struct comparison *comparison = meter->comparison;

    memset(meter->values, 0, meter->item_count * sizeof *meter->values);
    array_each(run, &repeat->runs)
        add_run(meter, side, *run);
    for (size_t node = meter->stack_count; node-- > 1;) {
        const struct compared_stack *stack = &comparison->stacks.items[node];
        double *values = meter->values[node];
        double *function = meter->values[meter->stack_count + stack->function];

        values[TOTAL] += values[SELF];
        meter->values[stack->parent][TOTAL] += values[TOTAL];
        if (!comparison->functions.items[stack->function].has_partial_calls)
            meter->values[0][CALLS] += values[CALLS];
        function[SELF] += values[SELF];
        function[CALLS] += values[CALLS];
        meter->values[meter->stack_count + stack->owner][COST] +=
            cost_factor(stack, side) * values[SELF];
        if (comparison->is_light && comparison->metric == METRIC_CALLS) // pairs have no totals
            function[TOTAL] = function[SELF];
        else if (stack->is_outermost)
            function[TOTAL] += values[TOTAL];
    }
}

static void find_means(struct meter *meter, enum side side)
{
    const struct runs *runs = &meter->comparison->runs[side];

    array_each(repeat, &runs->repeats) {
        bool is_last = repeat == &array_last(&runs->repeats);
        double divisor = is_last ? (double)meter->comparison->run_counts[side] : 1;

        measure_repeat(meter, side, repeat);
        for (size_t item = 0; item < meter->item_count; item++) {
            for (enum figure figure = 0; figure < COST; figure++) {
                double *sum = &change_of(meter, item, figure)->values[side];

                *sum = (*sum + meter->values[item][figure]) / divisor;
            }
        }
    }
}

static void find_scatter(struct meter *meter, enum side side, const struct references *references)
{
    size_t count = 0;

    array_each(repeat, &meter->comparison->runs[side].repeats) {
        double self_times[MOST_REFERENCES];

        measure_repeat(meter, side, repeat);
        for (size_t index = 0; index < references->count; index++)
            self_times[index] =
                meter->values[meter->stack_count + references->functions[index]][SELF];

        double slowness = drift_of_run(meter->comparison, references, side, self_times);

        count++;
        for (size_t item = 0; item < meter->item_count; item++) {
            for (enum figure figure = 0; figure < figure_count(meter, item); figure++) {
                struct scatter *scatter = &scatters_of(meter, item, figure)[side];
                double level = log(meter->values[item][figure] + meter->log_offsets[figure]);

                moments_add(&scatter->plain, level, count);
                moments_add(&scatter->normalized, level - slowness, count);
            }
        }
    }
}

static double chance_of(const struct meter *meter, double distance, double squares)
{
    const size_t *counts = meter->comparison->run_counts;

    return two_sample_p_value(distance, squares, counts[SIDE_OLD], counts[SIDE_NEW]);
}

// A time has two tests, and pays for the second with a factor of two. Taking each run's speed out
// sharpens the test for code that computes, but blunts it for code that waits.
static double test_time(const struct meter *meter, const struct change *change,
                        const struct scatter *old, const struct scatter *new)
{
    struct drift_range range = drift_range_of(&meter->drift, change->values[SIDE_OLD]);
    bool is_interleaved = meter->comparison->drift.is_interleaved;
    double shift = new->plain.mean - old->plain.mean;
    double beyond_drift = fmax(shift - range.highest, range.lowest - shift);
    double normalized =
        chance_of(meter, beyond_drift, old->normalized.squares + new->normalized.squares);
    double plain = chance_of(meter, is_interleaved ? fabs(shift) - LEAST_CHANGE : beyond_drift,
                             old->plain.squares + new->plain.squares);

    return fmin(1, 2 * fmin(normalized, plain));
}

// What repeating the runs may not show: an error in the overhead removed is the same in each, and
// a few samples can come out equal by luck.
static double least_difference(const struct meter *meter, size_t item, enum figure figure)
{
    const double *values = change_of(meter, item, figure)->values;
    const size_t *counts = meter->comparison->run_counts;
    double variance =
        meter->comparison->sample_weight *
        (values[SIDE_OLD] / (double)counts[SIDE_OLD] + values[SIDE_NEW] / (double)counts[SIDE_NEW]);
    bool has_doubt = (figure == SELF || figure == COST) && item >= meter->stack_count;

    return SIGMAS_OF_SAMPLING * sqrt(variance) +
           (has_doubt ? meter->comparison->functions.items[item - meter->stack_count].doubt : 0);
}

// `share` is the figure's part of the chance of a false alarm.
static void judge(const struct meter *meter, size_t item, enum figure figure, double share)
{
    struct change *change = change_of(meter, item, figure);
    bool is_time = meter->is_time && figure != CALLS;

    change->p_value = 1;
    if (fabs(change_delta(change)) <= ROUNDING_SHARE * change->values[SIDE_OLD]) {
        change->values[SIDE_NEW] = change->values[SIDE_OLD];
        change->verdict = VERDICT_SAME;
        return;
    }
    if (!meter->comparison->knows_noise) {
        bool is_noisy = figure != CALLS &&
                        compared_metric(meter->comparison, meter->comparison->metric)->is_noisy;

        change->verdict = is_noisy || meter->is_throttled ? VERDICT_UNKNOWN : VERDICT_SIGNIFICANT;
        if (is_time && meter->comparison->is_sampled &&
            fabs(change_delta(change)) <= least_difference(meter, item, figure))
            change->verdict = VERDICT_NOISE;
        return;
    }

    const struct scatter *old = scatters_of(meter, item, figure), *new = old + 1;

    if (!is_time)
        change->p_value = chance_of(meter, fabs(new->plain.mean - old->plain.mean),
                                    old->plain.squares + new->plain.squares);
    else if (fabs(change_delta(change)) > least_difference(meter, item, figure))
        change->p_value = test_time(meter, change, old, new);
    change->verdict =
        change->p_value <= FALSE_ALARM_CHANCE * share ? VERDICT_SIGNIFICANT : VERDICT_NOISE;
}

static double weight_of(const struct meter *meter, size_t item, enum figure figure)
{
    const double *values = change_of(meter, item, figure)->values;

    return figure == CALLS ? 1 : values[SIDE_OLD] + values[SIDE_NEW];
}

// Bonferroni's correction, weighted by size, so that a thousand trifling functions do not hide a
// change in one that matters.
static void judge_family(const struct meter *meter, size_t first, size_t end)
{
    enum figure count = figure_count(meter, first);
    double sums[FIGURE_COUNT] = {0};

    // With one run a side there is no test, and so no chance to share out.
    for (size_t item = first; meter->comparison->knows_noise && item < end; item++) {
        for (enum figure figure = 0; figure < count; figure++)
            sums[figure] += weight_of(meter, item, figure);
    }
    for (size_t item = first; item < end; item++) {
        for (enum figure figure = 0; figure < count; figure++)
            judge(meter, item, figure,
                  sums[figure] > 0 ? weight_of(meter, item, figure) / sums[figure] : 0);
    }
}

static void measure_drift(struct meter *meter, const struct references *references)
{
    struct comparison *comparison = meter->comparison;
    double variances[MOST_REFERENCES] = {0};

    for (size_t index = 0; comparison->knows_noise && index < references->count; index++) {
        const struct scatter *sides =
            scatters_of(meter, meter->stack_count + references->functions[index], SELF);

        variances[index] = two_sample_variance(
            sides[SIDE_OLD].normalized.squares + sides[SIDE_NEW].normalized.squares,
            comparison->run_counts[SIDE_OLD], comparison->run_counts[SIDE_NEW]);
    }
    meter->drift = drift_estimate(comparison, references, variances);

    struct drift_range range =
        drift_range_of(&meter->drift, comparison->stacks.items[0].total.values[SIDE_OLD]);

    comparison->drift.typical = meter->drift.typical;
    comparison->drift.lowest = range.lowest;
    comparison->drift.highest = range.highest;
}

static void measure_noise(struct meter *meter)
{
    const struct comparison *comparison = meter->comparison;
    const double *totals = comparison->stacks.items[0].total.values;
    struct references references = {0};

    if (meter->is_time) {
        references = references_choose(comparison, EQUAL_CALLS);
        meter->log_offsets[SELF] = meter->log_offsets[TOTAL] = meter->log_offsets[COST] =
            1 + LOG_OFFSET_SHARE * fmin(totals[SIDE_OLD], totals[SIDE_NEW]);
    }
    if (comparison->knows_noise) {
        meter->scatters = memory_allocate(meter->item_count * COST + comparison->functions.count,
                                          sizeof *meter->scatters);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            find_scatter(meter, side, &references);
    }
    if (meter->is_time)
        measure_drift(meter, &references);
}

static void doubt_calls(const struct meter *meter, size_t item)
{
    for (enum figure figure = 0; figure < figure_count(meter, item); figure++) {
        struct change *change = change_of(meter, item, figure);

        if ((figure == CALLS || meter->comparison->metric == METRIC_CALLS) &&
            change->verdict == VERDICT_SIGNIFICANT)
            change->verdict = VERDICT_UNKNOWN;
    }
}

// A change in a lower bound proves nothing of all a function's calls. That in one caller's direct
// calls into a library is real, if both sides counted those.
static void doubt_partial_calls(const struct meter *meter)
{
    const struct comparison *comparison = meter->comparison;

    for (size_t item = 1; comparison->is_light && item < meter->item_count; item++) {
        bool is_stack = item < meter->stack_count;
        const struct compared_function *row =
            &comparison->functions.items[is_stack ? comparison->stacks.items[item].function
                                                  : item - meter->stack_count];

        if (is_stack ? !pairs_are_comparable(comparison, row) : row->has_partial_calls)
            doubt_calls(meter, item);
    }
}

static struct meter meter_of(struct comparison *comparison)
{
    size_t stack_count = comparison->stacks.count;
    size_t item_count = stack_count + comparison->functions.count;

    return (struct meter){
        .comparison = comparison,
        .stack_count = stack_count,
        .item_count = item_count,
        .is_time = metric_follows_speed(comparison->metric),
        .is_throttled = first_throttled(comparison->profiles[SIDE_OLD]) ||
                        first_throttled(comparison->profiles[SIDE_NEW]),
        .values = memory_allocate(item_count, sizeof(double[FIGURE_COUNT])),
        .log_offsets = {1, 1, 1, 1},
    };
}

static void meter_free(struct meter *meter)
{
    free(meter->values);
    free(meter->scatters);
}

void figures_find_means(struct comparison *comparison)
{
    struct meter meter = meter_of(comparison);

    for (enum side side = 0; side < SIDE_COUNT; side++)
        find_means(&meter, side);
    meter_free(&meter);
}

void figures_judge(struct comparison *comparison)
{
    struct meter meter = meter_of(comparison);

    measure_noise(&meter);
    judge_family(&meter, 0, 1);
    judge_family(&meter, 1, meter.stack_count);
    judge_family(&meter, meter.stack_count, meter.item_count);
    doubt_partial_calls(&meter);
    comparison->calls = comparison->stacks.items[0].calls;
    meter_free(&meter);
}
