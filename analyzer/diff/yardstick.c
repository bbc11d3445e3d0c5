#include "analyzer/diff/yardstick.h"

#include "analyzer/diff/statistics.h"

#include <math.h>

#define CROWDED_SHARE 0.05 // of a run's CPU time, spent waiting for a processor
#define LEAST_HOOK_SAMPLES 100
#define MOST_OVERHEAD_IN_HOOKS 3 // above this many times the hooks' cost, overhead is other work

// Hooks mostly read the clock, and a slow machine slows other code by up to this much more.
#define SLOWING_PER_HOOK_SLOWING 1.5
// Nor does it slow all code alike, so this share of a correction is in doubt.
#define DOUBT_OF_SLOWING 0.15

#define USUAL_ERROR 0.15     // of one function's time on a shared machine
#define ERROR_PER_DOUBT 0.04 // the overhead removed is seldom as far off as it may be
#define LEAST_SHARE_OF_FEW 0.01

bool run_was_crowded(const struct profile *profile, const struct run *run)
{
    double cpu = 0, preempted = 0;

    array_each(thread, &run->threads) {
        cpu += (double)profile->threads.items[*thread].cpu_ns;
        preempted += (double)profile->threads.items[*thread].preempted_ns;
    }
    return preempted > CROWDED_SHARE * cpu;
}

bool side_was_crowded(const struct comparison *comparison, enum side side)
{
    array_each(run, &comparison->runs[side].list) {
        if (run_was_crowded(comparison->profiles[side], run))
            return true;
    }
    return false;
}

// What the hooks of one call cost, in nanoseconds; 0 if unknown.
struct hook_cost {
    double mean;   // over the runs, if they made enough calls to tell
    double latest; // as the threads last calibrated it
};

static struct hook_cost hook_cost_of(const struct comparison *comparison, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    double calls = 0, overhead = 0, latest = 0, calibrated = 0;

    array_each(run, &comparison->runs[side].list)
        calls += run->calls;
    array_each(thread, &profile->threads) {
        calls += (double)thread->filtered_calls;
        overhead += (double)thread->overhead_ns;
        latest += 2 * thread->call_doubt_ns; // half of the cost is in doubt
        calibrated += thread->call_doubt_ns > 0;
    }

    struct hook_cost cost = {overhead / fmax(calls, 1), latest / fmax(calibrated, 1)};

    if (comparison->sample_weight > 0 ? overhead < LEAST_HOOK_SAMPLES * comparison->sample_weight
                                      : cost.mean > MOST_OVERHEAD_IN_HOOKS * cost.latest)
        cost.mean = 0;
    return cost;
}

// NAN if unknown.
static double shift_of_hooks(const struct comparison *comparison)
{
    struct hook_cost old = hook_cost_of(comparison, SIDE_OLD);
    struct hook_cost new = hook_cost_of(comparison, SIDE_NEW);

    if (old.mean > 0 && new.mean > 0)
        return log(new.mean / old.mean);
    return old.latest > 0 && new.latest > 0 ? log(new.latest / old.latest) : NAN;
}

// Not by size: a few large functions that got slower must not outvote the rest.
static double weight_of(const struct comparison *comparison, const struct compared_function *row,
                        double time)
{
    double error = ERROR_PER_DOUBT * row->doubt / time;

    return 1 / (USUAL_ERROR * USUAL_ERROR + error * error + comparison->sample_weight / time);
}

static size_t find_shifts(const struct comparison *comparison, const struct references *references,
                          double *const self_times[SIDE_COUNT], struct weighted *shifts)
{
    const struct compared_stack *root = &comparison->stacks.items[0];
    bool has_equal_calls =
        fabs(change_delta(&root->calls)) <= EQUAL_CALLS * root->calls.values[SIDE_OLD];
    double least =
        references->count < ROBUST_COUNT ? LEAST_SHARE_OF_FEW * root->total.values[SIDE_OLD] : 0;
    size_t count = 0;

    for (size_t index = 0; index < references->count; index++) {
        uint32_t function = references->functions[index];
        const struct compared_function *row = &comparison->functions.items[function];
        const double *calls = row->calls.values;
        double old = self_times[SIDE_OLD][function], new = self_times[SIDE_NEW][function];
        bool is_counted = calls[SIDE_OLD] > 0;

        if (old > least && new > 0 && (is_counted || has_equal_calls))
            shifts[count++] = (struct weighted){
                log(new / old *(is_counted ? calls[SIDE_OLD] / calls[SIDE_NEW] : 1)),
                weight_of(comparison, row, old)};
    }
    return count;
}

static struct yardstick judge_by_many(struct weighted *shifts, size_t count, double hooks)
{
    double typical = weighted_quantile(shifts, count, 0.5);
    // The hooks' cost falls less than a program's on a faster machine, but it does fall.
    bool may_be_optimized = typical < 0 && hooks > typical / 3;

    return (struct yardstick){.speed = typical,
                              .highest = may_be_optimized ? 0 : typical,
                              .disagreement = typical - weighted_quantile(shifts, count, 0.25)};
}

// A change to the code may have moved most of them, so only a rise that all share is excused.
static struct yardstick judge_by_few(struct weighted *shifts, size_t count, double hooks)
{
    double typical = count > 1 ? weighted_quantile(shifts, count, 0.5) : 0;
    double shared = count > 1 ? fmax(shifts[0].value, fmin(shifts[count - 1].value, 0)) : 0;

    return (struct yardstick){.speed = count > 2 ? fmin(typical, shared) : shared,
                              .highest =
                                  fmax(shared, fmin(SLOWING_PER_HOOK_SLOWING * hooks,
                                                    isnan(hooks) ? shared : GREATEST_DRIFT))};
}

struct yardstick yardstick_measure(const struct comparison *comparison,
                                   const struct references *references,
                                   double *const self_times[SIDE_COUNT])
{
    struct weighted shifts[MOST_REFERENCES];
    size_t count = find_shifts(comparison, references, self_times, shifts);
    double hooks = shift_of_hooks(comparison);
    struct yardstick yardstick =
        (count >= ROBUST_COUNT ? judge_by_many : judge_by_few)(shifts, count, hooks);
    double borne_out = SLOWING_PER_HOOK_SLOWING * fmax(hooks, 0) + yardstick.disagreement / 2;

    yardstick.is_general = yardstick.speed > borne_out;
    yardstick.speed = fmin(yardstick.speed, borne_out);
    yardstick.highest = fmax(
        fmin(yardstick.highest, fmax(comparison->drift.highest, GREATEST_DRIFT)), yardstick.speed);
    yardstick.lowest = yardstick.speed - DOUBT_OF_SLOWING * fmax(yardstick.speed, 0);
    // Crowding turns the hooks' fences on, so the old side's may have cost more at the same speed.
    if (hooks < 0 && (count < ROBUST_COUNT || !side_was_crowded(comparison, SIDE_OLD)))
        yardstick.lowest = fmin(yardstick.lowest, hooks);
    return yardstick;
}
