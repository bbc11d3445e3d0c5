// Which of the changes that causes.c charged are real, where each comes from, and their order.
#include "analyzer/diff/stages.h"

#include "analyzer/diff/changed_lines.h"
#include "analyzer/diff/drift.h"

#include <math.h>
#include <string.h>

// What one link gives to a function's `own`.
struct part {
    uint32_t owner;
    struct compared_link link;
    double amount;
};

struct parts {
    ARRAY(struct part) list;
    struct map index;
};

// The user's call that leads to the stack, or else its own call. The caller is NONE at a root.
static struct compared_link call_of(const struct comparison *comparison,
                                    const struct compared_stack *stack, bool is_by_calls)
{
    const struct compared_stack *stacks = comparison->stacks.items;
    const struct compared_stack *call = stack->own_call == NONE ? stack : &stacks[stack->own_call];
    uint32_t caller = stacks[call->parent].function;

    return (struct compared_link){.caller = caller == comparison->pairs ? NONE : caller,
                                  .callee = call->function,
                                  .is_by_calls = is_by_calls && call == stack};
}

static void add_part(struct parts *parts, struct part part)
{
    uint32_t index = map_find_or_append(&parts->index, map_pair(part.owner, part.link.is_by_calls),
                                        map_pair(part.link.caller, part.link.callee), &parts->list,
                                        (struct part){part.owner, part.link, 0});

    parts->list.items[index].amount += part.amount;
}

static bool calls_really_changed(const struct comparison *comparison,
                                 const struct compared_stack *stack)
{
    const struct change *calls = &counted_stack(comparison, stack)->calls;

    if (calls->values[SIDE_OLD] == 0 && calls->values[SIDE_NEW] == 0)
        return stack->total.verdict >= VERDICT_UNKNOWN;
    return calls->verdict == VERDICT_SIGNIFICANT;
}

// Noise is left out.
static void add_parts_of(struct parts *parts, const struct comparison *comparison,
                         const struct compared_stack *stack)
{
    const struct compared_function *owner = &comparison->functions.items[stack->owner];
    double in_cost = cost_factor(stack, SIDE_NEW) * stack->self.values[SIDE_NEW] -
                     cost_factor(stack, SIDE_OLD) * stack->self.values[SIDE_OLD];
    struct compared_link own_code = {.caller = stack->owner, .callee = NONE};

    if (stack->by_calls != 0 && calls_really_changed(comparison, stack))
        add_part(parts,
                 (struct part){stack->owner, call_of(comparison, stack, true), stack->by_calls});
    if (in_cost != 0 && owner->cost.verdict >= VERDICT_UNKNOWN)
        add_part(parts, (struct part){stack->owner,
                                      owner->is_library && stack->own_call != NONE
                                          ? call_of(comparison, stack, false)
                                          : own_code,
                                      in_cost});
}

// `real` is the part of `own` that is not noise. Calls that really changed do not make their time
// real, so the verdict is no stronger than those beside it in the row.
static enum verdict verdict_on_own(const struct compared_function *row, double real)
{
    enum verdict beside = (enum verdict)amount_max(row->self.verdict, row->total.verdict);

    if (amount_round(row->own) == 0)
        return VERDICT_SAME;
    if (fabs(real) < fabs(row->own - real))
        return VERDICT_NOISE;
    return beside == VERDICT_SAME ? VERDICT_SIGNIFICANT : beside;
}

static void choose_origins(struct comparison *comparison)
{
    struct compared_function *rows = comparison->functions.items;
    double *real = memory_allocate(comparison->functions.count, sizeof *real);
    double *greatest = memory_allocate(comparison->functions.count, sizeof *greatest);
    struct parts parts = {0};

    for (uint32_t node = 1; node < comparison->stacks.count; node++)
        add_parts_of(&parts, comparison, &comparison->stacks.items[node]);
    array_each(row, &comparison->functions)
        row->origin = (struct compared_link){.caller = NONE, .callee = NONE};
    array_each(part, &parts.list) {
        struct compared_function *row = &rows[part->owner];
        double toward_own = row->own < 0 ? -part->amount : part->amount;

        real[part->owner] += part->amount;
        if (toward_own > greatest[part->owner] &&
            (part->link.is_by_calls || amount_round(row->own) != 0)) {
            greatest[part->owner] = toward_own;
            row->origin = part->link;
            row->is_cause = true;
        }
    }
    array_each(row, &comparison->functions)
        row->own_verdict = verdict_on_own(row, real[row - rows]);
    array_free(&parts.list);
    map_free(&parts.index);
    free(greatest);
    free(real);
}

// All the lines of a function that is called twice as often are expected to cost twice as much.
static double scale_of(const struct compared_function *row)
{
    const double *calls = row->calls.values;

    return !row->has_partial_calls && calls[SIDE_OLD] > 0 && calls[SIDE_NEW] > 0
               ? calls[SIDE_NEW] / calls[SIDE_OLD]
               : 1;
}

static void find_lines(struct comparison *comparison)
{
    ARRAY(struct compared_link *) links = {0};

    array_each(row, &comparison->functions) {
        if (row->origin.caller == NONE)
            continue;
        row->origin.scale = scale_of(&comparison->functions.items[row->origin.caller]);
        array_append(&links, &row->origin);
    }
    changed_lines_find(comparison, links.items, links.count);
    array_each(link, &links) {
        if ((*link)->callee == NONE && !(*link)->line.source.file)
            (*link)->caller = NONE; // the row itself says as much
    }
    array_free(&links);
}

static int standing_of(const struct compared_function *row)
{
    if (row->is_cause)
        return 3;
    return function_verdict(row) >= VERDICT_UNKNOWN ? 2 : function_verdict(row) != VERDICT_SAME;
}

// With one run a side, a large function's time may have moved by more than a small one's added
// calls cost. So there a change in cost counts for less, the smaller a share of the cost it is.
static double weight_of(const struct compared_function *row)
{
    double in_cost = change_delta(&row->cost);

    if (row->cost.verdict != VERDICT_UNKNOWN)
        return fabs(row->own);

    double belief = fabs(in_cost) / (fabs(in_cost) + UNJUDGED_DRIFT * row->cost.values[SIDE_OLD]);

    return fabs(row->own - (1 - belief) * in_cost);
}

static int compare_suspects(const void *left_item, const void *right_item, void *functions)
{
    const struct compared_function *rows = functions;
    const struct compared_function *left = &rows[*(const uint32_t *)left_item];
    const struct compared_function *right = &rows[*(const uint32_t *)right_item];

    return COMPARE(standing_of(right), standing_of(left))
               ?: COMPARE(round(weight_of(right)), round(weight_of(left)))
               ?: COMPARE(fabs(change_delta(&right->total)), fabs(change_delta(&left->total)))
               ?: strcmp(left->function->signature, right->function->signature)
               ?: COMPARE(left, right);
}

void origins_find(struct comparison *comparison)
{
    choose_origins(comparison);
    find_lines(comparison);
    for (uint32_t index = 0; index < comparison->functions.count; index++) {
        if (index != comparison->pairs)
            array_append(&comparison->ranking, index);
    }
    array_sort_with(&comparison->ranking, compare_suspects, comparison->functions.items);
    array_each(index, &comparison->ranking)
        comparison->functions.items[*index].rank = index - comparison->ranking.items;
}
