// The call tree, from its roots and from its leaves.
#include "analyzer/text/outline.h"
#include "analyzer/text/view.h"
#include "analyzer/views/stacks.h"

enum { USUAL_LEAVES = 10, USUAL_DEPTH_OF_CALLERS = 6 };

struct top_down {
    struct report *report;
    struct stacks stacks;
    struct lead *leads; // by node; NULL if threads are apart
};

static const char *thread_label(struct report *report, uint32_t thread)
{
    struct writer label = {0};

    write_thread_label(&label, report->profile, thread);
    return report_keep(report, &label);
}

static void expand_callees(void *context, const struct branch *parent, struct branches *children)
{
    struct top_down *tree = context;
    struct report *report = tree->report;
    const struct stack *nodes = tree->stacks.nodes.items;

    for (uint32_t index = nodes[parent ? parent->figures.index : 0].child; index != NONE;
         index = nodes[index].sibling) {
        const struct stack *node = &nodes[index];
        struct branch child = {
            .figures = {
                .self = node->self, .total = node->total, .calls = node->calls, .index = index}};

        if (node->function != NONE)
            child.measured = child.function = &report->profile->functions.items[node->function];
        if (child.function && tree->leads)
            child.place = report_lead(report, node->function, tree->leads[index], node->total);
        child.figures.name =
            child.function ? child.function->name : thread_label(report, node->thread);
        array_append(&children->rows, child);
    }
}

void view_tree(struct report *report)
{
    struct top_down tree = {.report = report};
    bool is_of_pairs = metric_is_of_pairs(report->profile, report->metric);

    stacks_build(&tree.stacks, report->profile, report->metric,
                 (struct stack_options){.per_thread = report->options->per_thread});
    if (!report->options->per_thread)
        tree.leads = leads_of_groups(report_own_lines(report), report->metric,
                                     tree.stacks.path_nodes, tree.stacks.nodes.count);
    if (is_of_pairs)
        report_note(report, PAIRS_LEGEND " A call with no known caller is straight under it.");
    outline_write(&(struct outline){.report = report,
                                    .tree = &tree,
                                    .expand = expand_callees,
                                    .whole = report->whole,
                                    .has_self = !is_of_pairs,
                                    .name_heading = "Function",
                                    .weight_heading = is_of_pairs ? "Calls" : "Total",
                                    .relation = "callee",
                                    .usual_roots = SIZE_MAX,
                                    .usual_depth = SIZE_MAX});
    stacks_free(&tree.stacks);
    free(tree.leads);
}

// One stack, followed from its leaf towards its root. A branch owns a range of these, and
// expanding it moves them up by one frame and sorts them into its children's ranges.
struct leaf_cursor {
    uint32_t function; // of `node`; NONE past the root
    uint32_t node, leaf;
};

struct bottom_up {
    struct report *report;
    struct stacks stacks;
    ARRAY(struct leaf_cursor) cursors;
    struct lead *leads; // by function
};

static int compare_cursors(const void *left, const void *right)
{
    return COMPARE(((const struct leaf_cursor *)left)->function,
                   ((const struct leaf_cursor *)right)->function);
}

static void expand_callers(void *context, const struct branch *parent, struct branches *children)
{
    struct bottom_up *tree = context;
    const struct stack *nodes = tree->stacks.nodes.items;
    struct leaf_cursor *cursors = tree->cursors.items;
    size_t first = parent ? parent->first : 0, end = parent ? parent->end : tree->cursors.count;

    for (size_t index = first; parent && index < end; index++) {
        cursors[index].node = nodes[cursors[index].node].parent;
        cursors[index].function = nodes[cursors[index].node].function;
        if (cursors[index].function == tree->report->profile->pairs)
            cursors[index].function = NONE;
    }
    if (end - first > 1)
        qsort(cursors + first, end - first, sizeof *cursors, compare_cursors);
    for (size_t index = first; index < end && cursors[index].function != NONE;) {
        uint32_t function = cursors[index].function;
        struct branch child = {.function = &tree->report->profile->functions.items[function],
                               .first = index};

        child.figures = (struct figures){.name = child.function->name, .index = function};
        for (; index < end && cursors[index].function == function; index++) {
            amount_add(&child.figures.total, nodes[cursors[index].leaf].self);
            amount_add(&child.figures.calls, nodes[cursors[index].leaf].calls);
        }
        child.measured = parent ? parent->measured : child.function;
        if (!parent)
            child.place =
                report_lead(tree->report, function, tree->leads[function], child.figures.total);
        child.end = index;
        array_append(&children->rows, child);
    }
}

void view_bottom_up(struct report *report)
{
    struct bottom_up tree = {.report = report,
                             .leads = leads_of(report_own_lines(report), report->metric)};
    bool *chosen = mark_chosen_functions(report);
    int64_t whole = 0;

    stacks_build(&tree.stacks, report->profile, report->metric, (struct stack_options){0});
    for (uint32_t index = 1; index < tree.stacks.nodes.count; index++) {
        const struct stack *node = &tree.stacks.nodes.items[index];

        if (!chosen[node->function] || node->function == report->profile->pairs)
            continue;
        array_append(&tree.cursors, (struct leaf_cursor){node->function, index, index});
        amount_add(&whole, node->self);
    }
    if (metric_is_of_pairs(report->profile, report->metric))
        report_note(report,
                    "Light mode counts pairs, not stacks, so only direct callers are shown.");
    outline_write(&(struct outline){.report = report,
                                    .tree = &tree,
                                    .expand = expand_callers,
                                    .whole = whole,
                                    .name_heading = "Function, then its callers",
                                    .weight_heading = report_self_heading(report),
                                    .relation = "caller",
                                    .usual_roots = USUAL_LEAVES,
                                    .usual_depth = USUAL_DEPTH_OF_CALLERS});
    array_free(&tree.cursors);
    stacks_free(&tree.stacks);
    free(tree.leads);
    free(chosen);
}
