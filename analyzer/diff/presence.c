// If a function did the same on both sides, its samples would fall on each in proportion to its
// callers' figures there. The test is on the chance that all fall on one side nevertheless. So a
// function that samples first find because its caller grew a hundredfold is not new.
#include "analyzer/diff/presence.h"

#include <math.h>

// Small, since a side has hundreds of functions that few samples found.
#define LUCK_CHANCE 1e-4

// Of the greater side. One slow system call gives a burst of samples, which is no such evidence.
#define LEAST_SHARE 0.01

static bool is_on_both(const struct change *change)
{
    return change->values[SIDE_OLD] > 0 && change->values[SIDE_NEW] > 0;
}

static enum side side_with(const struct change *change)
{
    return change->values[SIDE_NEW] > 0 ? SIDE_NEW : SIDE_OLD;
}

// The other side's value as a share of this side's, up to 1.
static double other_share(const struct change *change, enum side side)
{
    const double *values = change->values;

    return values[side] > 0 ? fmin(values[other_side(side)] / values[side], 1) : 0;
}

// `expected` is what the side that lacks the total would have if nothing had changed.
static bool is_beyond_luck(const struct comparison *comparison, const struct change *total,
                           double expected)
{
    enum side side = side_with(total);
    const double *wholes = comparison->stacks.items[0].total.values;
    double value = total->values[side], runs = (double)comparison->run_counts[side];
    bool is_exact = !compared_metric(comparison, comparison->metric)->is_noisy &&
                    !metric_is_event(comparison->metric);

    if (value == 0 || is_on_both(total))
        return false;
    if (is_exact || !comparison->is_sampled || comparison->sample_weight == 0)
        return true;

    double odds = expected * (double)comparison->run_counts[other_side(side)] / (value * runs);

    return value >= LEAST_SHARE * fmax(wholes[SIDE_OLD], wholes[SIDE_NEW]) &&
           pow(1 + odds, -value * runs / comparison->sample_weight) <= LUCK_CHANCE;
}

bool stack_came_or_went(const struct comparison *comparison, const struct compared_stack *stack)
{
    const struct compared_stack *parent = &comparison->stacks.items[stack->parent];
    const struct function *function = comparison->functions.items[stack->function].function;
    enum side side = side_with(&stack->total);
    const struct change *calls = &counted_stack(comparison, parent)->calls;
    double share = other_share(is_on_both(calls) ? calls : &parent->total, side);

    return function->is_uncounted &&
           is_beyond_luck(comparison, &stack->total, share * stack->total.values[side]);
}

// By function that one side lacks: what that side would have of its total. That follows the calls
// of the nearest caller that has them, or the total of any caller in between that shrinks more.
static double *expected_totals(const struct comparison *comparison)
{
    double *expected = memory_allocate(comparison->functions.count, sizeof *expected);
    double(*shares)[SIDE_COUNT] = memory_allocate(comparison->stacks.count, sizeof *shares);

    shares[0][SIDE_OLD] = shares[0][SIDE_NEW] = 1;
    for (uint32_t node = 1; node < comparison->stacks.count; node++) {
        const struct compared_stack *stack = &comparison->stacks.items[node];
        const struct compared_function *row = &comparison->functions.items[stack->function];

        for (enum side side = 0; side < SIDE_COUNT; side++) {
            double above = shares[stack->parent][side];

            shares[node][side] = is_on_both(&row->calls) ? other_share(&row->calls, side)
                                 : is_on_both(&row->total)
                                     ? fmin(above, other_share(&row->total, side))
                                     : above;
            expected[stack->function] += above * stack->total.values[side];
        }
    }
    free(shares);
    return expected;
}

// Whether the side that lacks it would have counted a call of it.
static bool would_be_counted(const struct comparison *comparison,
                             const struct compared_function *row)
{
    if (row->function->is_marker || comparison->lacks_hooks)
        return false;
    return !row->function->is_uncounted ||
           (function_has_calls(row) && pairs_are_comparable(comparison, row));
}

void presence_decide(struct comparison *comparison)
{
    double *expected = comparison->is_sampled ? expected_totals(comparison) : NULL;

    array_each(row, &comparison->functions) {
        if (row->sides[SIDE_OLD] && row->sides[SIDE_NEW])
            continue;
        if (!expected || would_be_counted(comparison, row) ||
            (row->total.verdict >= VERDICT_UNKNOWN &&
             is_beyond_luck(comparison, &row->total,
                            fmin(expected[row - comparison->functions.items],
                                 fabs(change_delta(&row->total))))))
            row->presence = row->sides[SIDE_NEW] ? PRESENCE_NEW : PRESENCE_VANISHED;
    }
    free(expected);
}
