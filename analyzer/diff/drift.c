#include "analyzer/diff/drift.h"

#include "analyzer/diff/statistics.h"

#include <math.h>

#define LEAST_SHARE 0.001     // of the program's time, for a reference
#define LEAST_DRIFT 0.1       // even a steady machine differs this much between two sets of runs
#define SIGMAS_PER_MAD 1.4826 // for a normal distribution
#define SIGMAS_OF_DRIFT 3

struct candidate {
    double time;
    uint32_t function;
};

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;

    return COMPARE(right->time, left->time) ?: COMPARE(left->function, right->function);
}

static double lesser_value(const struct change *change)
{
    return fmin(change->values[SIDE_OLD], change->values[SIDE_NEW]);
}

bool calls_are_within(const struct compared_function *row, double tolerance)
{
    return fabs(change_delta(&row->calls)) <= tolerance * lesser_value(&row->calls);
}

struct references references_choose(const struct comparison *comparison, double tolerance)
{
    double least_time = LEAST_SHARE * lesser_value(&comparison->stacks.items[0].total);
    ARRAY(struct candidate) candidates = {0};
    struct references references = {0};

    for (uint32_t index = 0; index < comparison->functions.count; index++) {
        const struct compared_function *row = &comparison->functions.items[index];

        if (lesser_value(&row->self) > least_time &&
            !function_is_marker(row->function, UNSEEN_MARKER) &&
            !function_is_marker(row->function, WAITING_MARKER) && calls_are_within(row, tolerance))
            array_append(&candidates, (struct candidate){lesser_value(&row->self), index});
    }
    array_sort(&candidates, compare_candidates);
    for (; references.count < candidates.count && references.count < MOST_REFERENCES;
         references.count++)
        references.functions[references.count] = candidates.items[references.count].function;
    array_free(&candidates);
    return references;
}

// A slow machine does not slow all code alike, so the range is as wide as the references disagree,
// beyond what their own scatter explains.
static double spread_of(const double *shifts, double *variances, size_t count, double median)
{
    double distances[MOST_REFERENCES];

    for (size_t index = 0; index < count; index++)
        distances[index] = fabs(shifts[index] - median);

    double sigma = SIGMAS_PER_MAD * median_of(distances, count);

    return SIGMAS_OF_DRIFT * sqrt(fmax(sigma * sigma - median_of(variances, count), 0));
}

// For one run. Sampled time is CPU time, and holds no waiting.
static double waiting_of(const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    double waiting = 0;

    array_each(thread, &profile->threads) {
        if (profile->processes.items[thread->process].timing == TIMING_CYCLES)
            waiting += fmax((double)thread->wall_ns - (double)thread->cpu_ns, 0);
    }
    return waiting / (double)comparison->run_counts[side];
}

// On a crowded machine a program waits for a CPU, at any point, and every function seems slower
// with no limit. Waiting of the program's own is in few functions, and leaves the median alone.
static void allow_for_load(const struct comparison *comparison, struct drift_range *limits)
{
    const double *totals = comparison->stacks.items[0].total.values;
    double added = waiting_of(comparison, SIDE_NEW) - waiting_of(comparison, SIDE_OLD);

    if (added > 0)
        limits->highest += log1p(added / totals[SIDE_OLD]);
    else
        limits->lowest -= log1p(-added / totals[SIDE_NEW]);
}

struct drift_model drift_estimate(const struct comparison *comparison,
                                  const struct references *references, double *variances)
{
    struct drift_model model = {.margin = UNJUDGED_DRIFT,
                                .limits = {-GREATEST_DRIFT, GREATEST_DRIFT}};
    double shifts[MOST_REFERENCES];
    size_t count = references->count;

    for (size_t index = 0; index < count; index++) {
        const struct change *self = &comparison->functions.items[references->functions[index]].self;

        shifts[index] = log(self->values[SIDE_NEW] / self->values[SIDE_OLD]);
    }
    if (count > 1)
        model.typical = median_of(shifts, count);
    if (count >= ROBUST_COUNT) {
        model.spread = spread_of(shifts, variances, count, model.typical);
        model.margin = model.spread / sqrt((double)count);
        if (comparison->metric == METRIC_TIME)
            allow_for_load(comparison, &model.limits);
    } else if (count > 1) { // only what they all share is the machine's doing
        model.typical = fmax(shifts[0], fmin(shifts[count - 1], 0));
        model.margin = fabs(model.typical) / 2;
    }
    array_each(row, &comparison->functions)
        model.largest_self = fmax(model.largest_self, row->self.values[SIDE_OLD]);
    return model;
}

// Functions' own departures from the typical cancel in a sum. One that is n times the largest
// function's time has at least n terms.
struct drift_range drift_range_of(const struct drift_model *model, double old)
{
    double terms = old > model->largest_self ? old / model->largest_self : 1;
    double reach = fmax(model->margin + model->spread / sqrt(terms), LEAST_DRIFT);

    return (struct drift_range){
        fmin(fmax(model->typical - reach, model->limits.lowest), -LEAST_DRIFT),
        fmax(fmin(model->typical + reach, model->limits.highest), LEAST_DRIFT)};
}

double drift_of_run(const struct comparison *comparison, const struct references *references,
                    enum side side, const double *self_times)
{
    double shifts[MOST_REFERENCES];

    if (references->count < ROBUST_COUNT)
        return 0;
    for (size_t index = 0; index < references->count; index++) {
        const struct change *self = &comparison->functions.items[references->functions[index]].self;

        shifts[index] = log((self_times[index] + 1) / (self->values[side] + 1));
    }
    return median_of(shifts, references->count);
}
