#include "analyzer/diff/comparison.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const verdict_names[] = {
    [VERDICT_SAME] = "same",
    [VERDICT_NOISE] = "noise",
    [VERDICT_UNKNOWN] = "unknown",
    [VERDICT_SIGNIFICANT] = "significant",
};

const char *const presence_names[] = {"both", "new", "vanished"};

const char *const gate_outcome_names[] = {
    [GATE_PASSED] = "passed", [GATE_FAILED] = "failed", [GATE_UNJUDGED] = "unjudged"};

const char *const side_names[SIDE_COUNT] = {"old", "new"};

bool metric_follows_speed(uint32_t metric)
{
    return metric_holds_cpu(metric) || metric == METRIC_EVENTS;
}

void comparison_free(struct comparison *comparison)
{
    array_free(&comparison->functions);
    for (enum side side = 0; !comparison->borrows && side < SIDE_COUNT; side++) {
        runs_free(&comparison->runs[side]);
        own_lines_free(&comparison->own_lines[side]);
        free(comparison->matches[side]);
        free(comparison->nodes[side]);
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

    return COMPARE(size_of_change(right, order->key), size_of_change(left, order->key))
               ?: strcmp(left->function->name, right->function->name)
               ?: COMPARE(left, right);
}

void comparison_sort(struct comparison *comparison, enum sort_key key)
{
    struct order order = {comparison->functions.items, key};

    if (key != SORT_DEFAULT)
        array_sort_with(&comparison->ranking, compare_changes, &order);
}

struct readable readable_delta(const struct comparison *comparison, uint32_t metric, double delta)
{
    struct readable result = {"0"};
    const char *sign = delta < 0 ? "-" : "+";

    if (fabs(delta) >= 0.5)
        snprintf(result.text, sizeof result.text, "%s%.30s", sign,
                 readable_mean(comparison, metric, fabs(delta)).text);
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
        return (struct readable){"from 0"};

    double percent = 100 * change_delta(change) / change->values[SIDE_OLD];

    snprintf(result.text, sizeof result.text, "%+.*f%%", fabs(percent) < 99.95, percent);
    return result;
}

bool function_has_calls(const struct compared_function *function)
{
    const struct function *old = function->sides[SIDE_OLD], *new = function->sides[SIDE_NEW];

    return function->calls.values[SIDE_OLD] > 0 || function->calls.values[SIDE_NEW] > 0 ||
           (old && !old->is_uncounted) || (new && !new->is_uncounted);
}

bool pairs_are_comparable(const struct comparison *comparison,
                          const struct compared_function *callee)
{
    const struct function *old = callee->sides[SIDE_OLD], *new = callee->sides[SIDE_NEW];

    return !callee->has_partial_calls || (comparison->compares_library_calls &&
                                          (!old || !new || old->is_uncounted == new->is_uncounted));
}

struct change comparison_partial_calls(const struct comparison *comparison)
{
    struct change sum = {0};

    array_each(row, &comparison->functions) {
        for (enum side side = 0; row->has_partial_calls && side < SIDE_COUNT; side++)
            sum.values[side] += row->calls.values[side];
    }
    return sum;
}

enum verdict function_verdict(const struct compared_function *function)
{
    return (enum verdict)amount_max(amount_max(function->self.verdict, function->total.verdict),
                                    function->calls.verdict);
}
