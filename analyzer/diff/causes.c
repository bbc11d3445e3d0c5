// Going down the tree, each stack is expected to cost its old value times a scale: how much more
// its callers were called. What its own extra calls add to that is charged to it with all below,
// and raises the scale for those; what is then left of its self value is charged to it as well.
#include "analyzer/diff/stages.h"

#include <math.h>
#include <string.h>

// As a scale: the whole change of the stack has been charged above it.
#define EXPLAINED (-1.0)

static bool is_between(double value, double one, double other)
{
    return fmin(one, other) <= value && value <= fmax(one, other);
}

// Light mode has only the pair's calls. They are taken to be spread evenly over the caller's, and
// the caller to be called `scale` times as often as before on this stack.
static struct change calls_on_stack(const struct comparison *comparison,
                                    const struct compared_stack *stack, double scale)
{
    struct change calls = counted_stack(comparison, stack)->calls;

    if (stack->pair == NONE)
        return calls;
    if (calls.verdict == VERDICT_UNKNOWN)
        return (struct change){0};
    if (stack->parent == 0)
        return calls;

    const struct compared_function *caller =
        &comparison->functions.items[comparison->stacks.items[stack->parent].function];
    const double *entries = caller->calls.values;

    if (!caller->has_partial_calls && entries[SIDE_OLD] > 0 && entries[SIDE_NEW] > 0)
        calls.values[SIDE_NEW] *= scale * entries[SIDE_OLD] / entries[SIDE_NEW];
    return calls;
}

// Sets `*scale` to that of the stack's callees, and returns what its calls account for.
static double charge_calls(const struct compared_stack *stack, const double *calls, double *scale)
{
    const double *total = stack->total.values;
    double expected = *scale * total[SIDE_OLD], excess = total[SIDE_NEW] - expected;

    if (calls[SIDE_OLD] == 0 && calls[SIDE_NEW] == 0) // entered elsewhere, or not instrumented
        return 0;
    if (calls[SIDE_OLD] > 0 && calls[SIDE_NEW] > 0) {
        double ratio = calls[SIDE_NEW] / calls[SIDE_OLD];
        double by_calls = ratio * total[SIDE_OLD] - expected;

        if (fabs(ratio - *scale) <= 1e-9 * ratio || by_calls * excess <= 0)
            return 0;
        if (is_between(by_calls, 0, excess)) {
            *scale = ratio;
            return by_calls;
        }
    }
    *scale = EXPLAINED;
    return excess;
}

static void charge_functions(struct comparison *comparison)
{
    double *scales = memory_allocate(comparison->stacks.count, sizeof *scales);
    double *greatest = memory_allocate(comparison->functions.count, sizeof *greatest);

    scales[0] = 1;
    for (uint32_t index = 1; index < comparison->stacks.count; index++) {
        const struct compared_stack *stack = &comparison->stacks.items[index];
        struct compared_function *row = &comparison->functions.items[stack->function];

        scales[index] = scales[stack->parent];
        if (scales[index] == EXPLAINED)
            continue;

        struct change calls = calls_on_stack(comparison, stack, scales[index]);
        double by_calls = charge_calls(stack, calls.values, &scales[index]);

        row->own += by_calls;
        if (scales[index] != EXPLAINED)
            row->own += stack->self.values[SIDE_NEW] - scales[index] * stack->self.values[SIDE_OLD];
        if (fabs(by_calls) > greatest[stack->function] && calls.verdict == VERDICT_SIGNIFICANT) {
            greatest[stack->function] = fabs(by_calls);
            row->cause = counted_stack(comparison, stack) - comparison->stacks.items;
        }
    }
    free(scales);
    free(greatest);
}

static int standing_of(const struct compared_function *row)
{
    if (function_is_cause(row))
        return 3;
    return function_verdict(row) >= VERDICT_UNKNOWN ? 2 : function_verdict(row) != VERDICT_SAME;
}

static int compare_suspects(const void *left_item, const void *right_item, void *functions)
{
    const struct compared_function *rows = functions;
    const struct compared_function *left = &rows[*(const uint32_t *)left_item];
    const struct compared_function *right = &rows[*(const uint32_t *)right_item];

    return COMPARE(standing_of(right), standing_of(left))
               ?: COMPARE(round(fabs(right->own)), round(fabs(left->own)))
               ?: COMPARE(fabs(change_delta(&right->total)), fabs(change_delta(&left->total)))
               ?: strcmp(left->function->signature, right->function->signature)
               ?: COMPARE(left, right);
}

void causes_find(struct comparison *comparison)
{
    charge_functions(comparison);
    for (uint32_t index = 0; index < comparison->functions.count; index++) {
        if (index != comparison->pairs)
            array_append(&comparison->ranking, index);
    }
    array_sort_with(&comparison->ranking, compare_suspects, comparison->functions.items);
}
