#include "analyzer/gate/undercount.h"

#include "analyzer/diff/recording.h"
#include "analyzer/model/labels.h"

#include <math.h>

#define say(comparison, ...) intern_format(&(comparison)->strings, __VA_ARGS__)

static bool has_nameless_functions(const struct profile *profile)
{
    array_each(function, &profile->functions) {
        if (function->module != NONE && !function->is_uncounted && function_is_nameless(function))
            return true;
    }
    return false;
}

static bool lacks_paths(const struct profile *profile, const struct function *function,
                        uint32_t metric)
{
    struct function_table table = function_table_of(profile);
    const struct function_row *row = &table.rows[table.row_of[function - profile->functions.items]];
    // Calls' durations can restore a row's total time, but a comparison has only the paths.
    bool lacks =
        row_total_bound(row, metric == METRIC_TIME ? METRIC_CPU : metric) == BOUND_LOST_PATHS;

    function_table_free(&table);
    return lacks;
}

// Why a side's figure for a function may be too low, or NULL.
static const char *function_undercount(struct comparison *comparison, const struct gate *gate,
                                       const struct compared_function *row, enum side side)
{
    const struct profile *profile = comparison->profiles[side];
    const struct function *function = row->sides[side], *other = row->sides[other_side(side)];
    const char *label = comparison->labels[side], *name = function_label(row->function);
    uint32_t metric = gate->metric;

    if (!function && has_nameless_functions(profile))
        return say(comparison,
                   "%s has functions with no names, as their binary is missing, rebuilt or "
                   "stripped. Point --symbols at it.",
                   label);
    if (!function && side == SIDE_NEW && profile_is_filtered(profile))
        return say(comparison,
                   "%s lacks %s, which its filters may have left out. Record without them.", label,
                   name);
    if (metric == METRIC_CALLS && profile->lacks_some_calls &&
        (!function || function->is_uncounted))
        return say(comparison,
                   "Light mode counts pairs, so the calls of %s on the stacks that the filters "
                   "keep are not known. Gate without the filters.",
                   name);
    if (!function)
        return NULL;
    if (function->is_throttled)
        return say(comparison,
                   "%s is throttled in %s, so its figures are too low. Record without "
                   "CPROF_THROTTLE.",
                   name, label);
    if (function->is_uncounted && metric == METRIC_CALLS)
        return say(comparison, "%s has no hooks in %s, so %s.", name, label,
                   comparison->is_light
                       ? "its calls are a lower bound. Gate on the whole program's calls"
                       : "its calls are not counted. Gate on a caller");
    if (other && function_bound(function, metric) == BOUND_JUMPS_OUT && !other->jumps_out)
        return say(comparison,
                   "In %s, %s ends in a tail call whose time is its caller's. Gate on the caller.",
                   label, name);
    if (!gate->is_self && metric != METRIC_CALLS && lacks_paths(profile, function, metric))
        return say(comparison,
                   "In %s, paths below %s were %s, so its total is too low. Gate on its "
                   "self value, or on the whole program.",
                   label, name, comparison->is_light ? "cut" : "shortened");
    return NULL;
}

const char *undercount_reason(struct comparison *comparison, const struct gate *gate,
                              const struct compared_function *row)
{
    const char *reason = NULL;

    for (enum side side = 0; side < SIDE_COUNT && !reason; side++) {
        const struct function *throttled = first_throttled(comparison->profiles[side]);

        if (row)
            reason = function_undercount(comparison, gate, row, side);
        else if (profile_lacks_hooks(comparison->profiles[side]) && gate->metric == METRIC_CALLS)
            reason = say(comparison,
                         "%s has no hooks, so its calls are not counted. Build it with cprof-cc.",
                         comparison->labels[side]);
        else if (comparison->profiles[side]->lacks_some_calls && gate->metric == METRIC_CALLS)
            reason = "Light mode counts pairs, so the calls on the stacks that the filters keep "
                     "are not known. Gate without the filters.";
        // How many calls are counted before a function is throttled differs from run to run.
        else if (throttled && gate->metric == METRIC_CALLS)
            reason = say(comparison,
                         "%s is throttled in %s, so its calls are not exact. Record without "
                         "CPROF_THROTTLE.",
                         function_label(throttled), comparison->labels[side]);
    }
    return reason;
}

double undercount_of_program(const struct comparison *comparison, const struct gate *gate)
{
    double amount = 0;

    if (gate->metric == METRIC_CALLS && profile_is_filtered(comparison->profiles[SIDE_NEW])) {
        array_each(row, &comparison->functions)
            amount += row->sides[SIDE_NEW] ? 0 : row->calls.values[SIDE_OLD];
    }
    for (enum side side = 0;
         side < SIDE_COUNT && metric_holds_cpu(gate->metric) && !comparison->is_light; side++) {
        array_each(thread, &comparison->profiles[side]->threads)
            amount += (side == SIDE_NEW ? 1 : -1) * (double)thread->unseen_ns /
                      (double)comparison->run_counts[side];
    }
    return fmax(amount, 0);
}
