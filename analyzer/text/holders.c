// The holders as a tree: each root, and below it the allocation paths whose blocks it kept.
#include "analyzer/model/sites.h"
#include "analyzer/text/outline.h"
#include "analyzer/text/view.h"

// The like holders of all processes. It comes after its parent, and the first stands above the
// roots. No path and site are twice on one chain.
struct node {
    uint32_t parent, child, sibling; // or NONE
    const struct holder *holder;     // one of them
    int64_t blocks, bytes;
    int64_t held_bytes; // its own, and those of all below it
};

struct forest {
    struct report *report;
    ARRAY(struct node) nodes;
    struct map index;
    uint32_t *by_line; // see sites_by_line
};

static uint64_t place_of(const struct forest *forest, const struct holder *holder)
{
    return map_pair(holder->path, first_on_line(forest->by_line, holder->site));
}

static uint32_t find_node(struct forest *forest, uint32_t parent, const struct holder *wanted)
{
    for (uint32_t above = parent; !wanted->name && above != 0;
         above = forest->nodes.items[above].parent) {
        const struct holder *holder = forest->nodes.items[above].holder;

        if (!holder->name && place_of(forest, holder) == place_of(forest, wanted))
            return above;
    }

    uint32_t *slot =
        map_slot(&forest->index, map_pair(parent, wanted->name ? wanted->module : NONE - 1),
                 wanted->name ? (uintptr_t)wanted->name : place_of(forest, wanted));

    if (*slot == NONE) {
        *slot = array_append(
            &forest->nodes,
            (struct node){parent, NONE, forest->nodes.items[parent].child, .holder = wanted});
        forest->nodes.items[parent].child = *slot;
    }
    return *slot;
}

static void build_forest(struct forest *forest, const struct profile *profile)
{
    uint32_t *nodes = memory_allocate(profile->holders.count, sizeof *nodes); // by holder

    array_append(&forest->nodes, (struct node){NONE, NONE, .sibling = NONE});
    for (size_t index = 0; index < profile->holders.count; index++) {
        const struct holder *holder = &profile->holders.items[index];

        nodes[index] = find_node(
            forest, holder->rows_below_parent ? nodes[index - holder->rows_below_parent] : 0,
            holder);
        amount_add(&forest->nodes.items[nodes[index]].blocks, holder->blocks);
        amount_add(&forest->nodes.items[nodes[index]].bytes, holder->bytes);
    }
    for (struct node *node = &array_last(&forest->nodes); node > forest->nodes.items; node--) {
        amount_add(&node->held_bytes, node->bytes);
        amount_add(&forest->nodes.items[node->parent].held_bytes, node->held_bytes);
    }
    free(nodes);
}

static void expand(void *context, const struct branch *parent, struct branches *children)
{
    const struct forest *forest = context;
    struct report *report = forest->report;
    const struct node *nodes = forest->nodes.items;

    for (uint32_t index = nodes[parent ? parent->figures.index : 0].child; index != NONE;
         index = nodes[index].sibling) {
        const struct node *node = &nodes[index];
        const struct holder *holder = node->holder;

        if (node->blocks == 0 && node->child == NONE)
            continue;

        struct branch child = {
            .figures = {.name = holder->name ? holder->name : report_stack(report, holder->path),
                        .self = node->bytes,
                        .total = node->held_bytes,
                        .calls = node->blocks,
                        .index = index},
            .place = holder->name
                         ? (struct row_place){.note = report_source(report, (struct source){0},
                                                                    holder->module)}
                         : report_own_site(report, holder->path, holder->site)};

        array_append(&children->rows, child);
    }
}

void view_holders(struct report *report)
{
    struct forest forest = {.report = report, .by_line = sites_by_line(report->profile)};
    size_t unscanned = 0;

    build_forest(&forest, report->profile);
    array_each(process, &report->profile->processes)
        unscanned += (process->probes & (PROBE_HEAP | PROBE_LEAKS)) == PROBE_HEAP;
    report->metric = profile_metric(report->profile, "live_bytes");
    report->whole = forest.nodes.items[0].held_bytes;
    if (unscanned > 0)
        report_note(report, "Left out: %zu %s whose heap was not scanned.", unscanned,
                    plural((int64_t)unscanned, "process", "processes"));
    outline_write(&(struct outline){.report = report,
                                    .tree = &forest,
                                    .expand = expand,
                                    .whole = report->whole,
                                    .has_self = true,
                                    .name_heading = "Root, then who allocated what it holds",
                                    .weight_heading = "Held",
                                    .count_heading = "Blocks",
                                    .relation = "holding",
                                    .usual_roots = SIZE_MAX,
                                    .usual_depth = SIZE_MAX});
    array_free(&forest.nodes);
    map_free(&forest.index);
    free(forest.by_line);
}
