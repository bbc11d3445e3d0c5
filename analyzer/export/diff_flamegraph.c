// The differential flame graph. A frame is as wide as both sides together, so that what is gone
// shows as well as what is new, and its colour is the change in its total.
#include "analyzer/export/diff_format.h"
#include "analyzer/export/flamegraph_drawing.h"
#include "analyzer/export/light.h"

#include <math.h>

enum { HUE_OF_MORE = 4, HUE_OF_LESS = 214 };

static double both_sides(const struct change *change)
{
    return change->values[SIDE_OLD] + change->values[SIDE_NEW];
}

// Totals are added up from whole self values, so that children never overflow their parent.
static void build_tree(struct stacks *stacks, const struct comparison *comparison)
{
    *stacks = (struct stacks){.metric = comparison->metric};
    array_each(stack, &comparison->stacks)
        array_append(&stacks->nodes,
                     (struct stack){.parent = stack->parent,
                                    .child = stack->child,
                                    .sibling = stack->sibling,
                                    .function = stack->function,
                                    .total = amount_round(ceil(both_sides(&stack->self)))});

    struct stack *nodes = stacks->nodes.items;

    for (size_t index = stacks->nodes.count; index-- > 1;)
        amount_add(&nodes[nodes[index].parent].total, nodes[index].total);
}

// Their widths stay in their callers'.
static void drop_small_functions(struct stacks *stacks, const struct comparison *comparison,
                                 const struct export_options *options)
{
    array_each(node, &stacks->nodes) {
        for (uint32_t *link = &node->child; *link != NONE;) {
            uint32_t function = comparison->stacks.items[*link].function;

            if (is_large_enough(comparison, &comparison->functions.items[function], options))
                link = &stacks->nodes.items[*link].sibling;
            else
                *link = stacks->nodes.items[*link].sibling;
        }
    }
}

static void write_change(struct writer *out, const struct comparison *comparison, uint32_t metric,
                         const struct change *change)
{
    write_format(out, "%s to %s (%s)",
                 readable_mean(comparison, metric, change->values[SIDE_OLD]).text,
                 readable_mean(comparison, metric, change->values[SIDE_NEW]).text,
                 readable_ratio(change).text);
}

// Calls that really came or went explain a change of their own sign, however noisy it is.
static bool is_coloured(const struct compared_stack *stack)
{
    double delta = change_delta(&stack->total);

    return (stack->total.verdict >= VERDICT_UNKNOWN && delta != 0) ||
           (stack->function != NONE && stack->calls.verdict == VERDICT_SIGNIFICANT &&
            delta * change_delta(&stack->calls) > 0);
}

static void describe_change(const void *context, uint32_t node, struct frame_look *look)
{
    const struct comparison *comparison = context;
    const struct compared_stack *stack = &comparison->stacks.items[node];
    double delta = change_delta(&stack->total);

    write_change(&look->figures, comparison, comparison->metric, &stack->total);
    if (stack->total.verdict != VERDICT_SAME)
        write_format(&look->figures, ", %s", verdict_phrases[stack->total.verdict]);
    if (is_coloured(stack)) {
        double strength = sqrt(fabs(delta) / both_sides(&stack->total));

        write_format(&look->colour, "hsl(%d,%.0f%%,%.0f%%)", delta > 0 ? HUE_OF_MORE : HUE_OF_LESS,
                     30 + 58 * strength, 90 - 24 * strength);
    }
    if (stack->function == NONE)
        return;
    look->function = comparison->functions.items[stack->function].function;
    look->module = comparison->functions.items[stack->function].module;
    if (look->function->is_uncounted || (comparison->is_light && stack->pair == NONE))
        return;
    write_string(&look->figures,
                 comparison->is_light ? "; this pair's calls in the whole program " : "; calls ");
    write_change(&look->figures, comparison, METRIC_CALLS,
                 &counted_stack(comparison, stack)->calls);
}

static double total_of_side(const void *context, uint32_t node, unsigned side)
{
    const struct comparison *comparison = context;

    return comparison->stacks.items[node].total.values[side];
}

void export_diff_flamegraph(struct writer *out, const struct comparison *comparison,
                            const struct export_options *options)
{
    struct stacks stacks;
    struct flamegraph graph = {&stacks,
                               headline_of_comparison(comparison, options->filters),
                               "Red is more, blue is less, grey is the same or noise. Width is "
                               "both sides together.",
                               .describe = describe_change,
                               .context = comparison,
                               .total_of_side = total_of_side};

    if (comparison->is_light && comparison->metric == METRIC_CALLS)
        graph.note = PAIRS_LEGEND;
    build_tree(&stacks, comparison);
    drop_small_functions(&stacks, comparison, options);
    flamegraph_draw(out, &graph);
    stacks_free(&stacks);
    headline_free(&graph.headline);
}
