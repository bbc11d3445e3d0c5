// A slower function raises the totals of all above it, and an added call raises the calls and times
// of all below it; neither of those is a cause.
//
// Going down the tree, each stack is expected to cost its old value times a scale: how much more
// its callers were called. What its own extra calls add to that is charged with all below it, and
// raises the scale for those; what is then left of its self value is charged as well. Both go to
// the stack's owner: its function, or inside a library the function that the user's code called.
#include "analyzer/diff/stages.h"

#include "analyzer/diff/presence.h"

#include <math.h>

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
    if (!pairs_are_comparable(comparison, &comparison->functions.items[stack->function]))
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

void causes_charge(struct comparison *comparison)
{
    for (uint32_t index = 1; index < comparison->stacks.count; index++) {
        struct compared_stack *stack = &comparison->stacks.items[index];
        struct compared_function *owner = &comparison->functions.items[stack->owner];

        stack->scale = comparison->stacks.items[stack->parent].scale;
        if (stack->scale == EXPLAINED)
            continue;

        struct change calls = calls_on_stack(comparison, stack, stack->scale);

        // A stack has no calls if it was entered elsewhere, or has no hooks.
        if (calls.values[SIDE_OLD] > 0 || calls.values[SIDE_NEW] > 0 ||
            (stack->own_call == index && stack_came_or_went(comparison, stack)))
            stack->by_calls = charge_calls(stack, calls.values, &stack->scale);
        owner->own += stack->by_calls;
        for (enum side side = 0; side < SIDE_COUNT; side++)
            owner->cost.values[side] += cost_factor(stack, side) * stack->self.values[side];
    }
    array_each(row, &comparison->functions)
        row->own += change_delta(&row->cost);
}
