#include "analyzer/gate/machine_speed.h"

#include "analyzer/diff/statistics.h"

#include <math.h>

#define CROWDED_SHARE 0.05 // of a run's CPU time, spent waiting for a processor
#define LEAST_HOOK_SAMPLES 100
#define MOST_OVERHEAD_IN_HOOKS 3 // above this many times the hooks' cost, overhead is other work

// Hooks mostly read the clock, so a slow machine slows other code by up to this much more.
#define SLOWING_PER_HOOK_SLOWING 1.5
// Crowding makes the hooks of call-heavy code wait at fences, which take as long at any speed.
#define SLOWING_PER_FENCED_SLOWING 6
// A slow machine does not slow all code alike, so this share of a correction is in doubt.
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
    double spent;      // if the runs made enough calls to tell
    double calibrated; // which leaves out their slower paths
    bool is_fenced;    // probably: the runs were crowded, and spent most of their time in hooks
};

static struct hook_cost hook_cost_of(const struct comparison *comparison, enum side side)
{
    double calls = 0, overhead = 0, cpu = 0, calibrated = 0, calibrated_cpu = 0;

    array_each(run, &comparison->runs[side].list)
        calls += run->calls;
    array_each(thread, &comparison->profiles[side]->threads) {
        double thread_cpu = (double)thread->cpu_ns;

        calls += (double)thread->filtered_calls;
        overhead += (double)thread->overhead_ns;
        cpu += thread_cpu;
        calibrated += 2 * thread->call_doubt_ns * thread_cpu; // half of the cost is in doubt
        calibrated_cpu += thread->call_doubt_ns > 0 ? thread_cpu : 0;
    }

    struct hook_cost cost = {overhead / fmax(calls, 1), calibrated / fmax(calibrated_cpu, 1),
                             overhead > cpu / 2 && side_was_crowded(comparison, side)};

    if (comparison->sample_weight > 0 ? overhead < LEAST_HOOK_SAMPLES * comparison->sample_weight
                                      : cost.spent > MOST_OVERHEAD_IN_HOOKS * cost.calibrated)
        cost.spent = 0;
    return cost;
}

struct hooks {
    double shift;     // of their cost; NAN if unknown
    double borne_out; // the greatest slowing of other code that goes with that
};

static struct hooks hooks_of(const struct comparison *comparison)
{
    struct hook_cost old = hook_cost_of(comparison, SIDE_OLD);
    struct hook_cost new = hook_cost_of(comparison, SIDE_NEW);
    double factor = old.is_fenced ? SLOWING_PER_FENCED_SLOWING : SLOWING_PER_HOOK_SLOWING;
    double shift = NAN;

    if (old.spent > 0 && new.spent > 0)
        shift = log(new.spent / old.spent);
    else if (old.calibrated > 0 && new.calibrated > 0)
        shift = log(new.calibrated / old.calibrated);
    return (struct hooks){shift, shift > 0 ? factor * shift : 0};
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
        bool is_counted = calls[SIDE_OLD] > 0 && !row->has_partial_calls;

        if (old > least && new > 0 && (is_counted || has_equal_calls))
            shifts[count++] = (struct weighted){
                log(new / old *(is_counted ? calls[SIDE_OLD] / calls[SIDE_NEW] : 1)),
                weight_of(comparison, row, old)};
    }
    return count;
}

static struct machine_speed judge_by_many(struct weighted *shifts, size_t count, struct hooks hooks)
{
    double typical = weighted_quantile(shifts, count, 0.5);
    double below = typical - weighted_quantile(shifts, count, 0.25);
    double above = weighted_quantile(shifts, count, 0.75) - typical;
    // Noise scatters the references both ways, and a change to the code only one.
    double speed = fmin(typical, hooks.borne_out + fmin(below, above) / 2);
    // The hooks' cost falls less than a program's on a faster machine, but it does fall.
    bool may_be_optimized = typical < 0 && hooks.shift > typical / 3;

    return (struct machine_speed){.slowdown = speed,
                                  .lowest = speed,
                                  .highest = may_be_optimized ? 0 : typical,
                                  .disagreement = below,
                                  .is_general = speed < typical};
}

// A change to the code may have moved most of them, so only a rise that all share is excused.
static struct machine_speed judge_by_few(struct weighted *shifts, size_t count, struct hooks hooks)
{
    double median = count > 1 ? weighted_quantile(shifts, count, 0.5) : 0;
    double shared = count > 1 ? fmax(shifts[0].value, fmin(shifts[count - 1].value, 0)) : 0;
    double typical = count > 2 ? fmin(median, shared) : shared;
    double speed = fmin(typical, hooks.borne_out);

    return (struct machine_speed){.slowdown = speed,
                                  .lowest = shared < 0 ? shifts[0].value : speed,
                                  .highest =
                                      hooks.shift > 0 ? fmax(shared, hooks.borne_out) : shared,
                                  .is_general = speed < typical};
}

struct machine_speed machine_speed_measure(const struct comparison *comparison,
                                           const struct references *references,
                                           double *const self_times[SIDE_COUNT])
{
    struct weighted shifts[MOST_REFERENCES];
    size_t count = find_shifts(comparison, references, self_times, shifts);
    struct hooks hooks = hooks_of(comparison);
    struct machine_speed machine =
        (count >= ROBUST_COUNT ? judge_by_many : judge_by_few)(shifts, count, hooks);
    double doubt = DOUBT_OF_SLOWING * fmax(machine.slowdown, 0);
    double greatest = fmax(comparison->drift.highest, GREATEST_DRIFT);

    machine.highest = fmax(fmin(machine.highest, greatest), machine.slowdown + doubt);
    machine.lowest -= doubt;
    if (hooks.shift < 0 && count < ROBUST_COUNT)
        machine.lowest = fmin(machine.lowest, SLOWING_PER_HOOK_SLOWING * hooks.shift);
    // Fences double the hooks' cost, so a crowded side's may have cost more at the same speed.
    else if (hooks.shift < 0 && !side_was_crowded(comparison, SIDE_OLD))
        machine.lowest = fmin(machine.lowest, hooks.shift);
    return machine;
}
