#include "analyzer/export/callgrind_costs.h"

#include "analyzer/export/labels.h"
#include "analyzer/views/self_parts.h"

struct path_node {
    uint32_t child, sibling; // the first and the next, plus 1; or 0
    struct amounts total;
};

struct builder {
    const struct profile *profile;
    struct cost_table *table;
    struct map index;
    struct path_node *nodes; // by path
    uint32_t *activations;   // by function, on the path at hand
};

// The row for a line of the function that `path`, which may be NONE, ends in.
static struct cost *cost_at(struct builder *builder, uint32_t path, uint32_t site, uint32_t callee)
{
    struct cost cost = {.function = NONE, .callee = callee};

    if (path != NONE) {
        cost.function = builder->profile->paths.items[path].function;
        cost.line = line_within(builder->profile, cost.function, site);
    }

    uint32_t *slot = map_slot(&builder->index, map_pair(cost.function, cost.line), callee);

    if (*slot == NONE)
        *slot = array_append(&builder->table->rows, cost);
    return &builder->table->rows.items[*slot];
}

static void add_own_cost(void *context, const struct self_part *part)
{
    struct builder *builder = context;
    const int64_t *values = part->amounts.values;

    add_each_metric(cost_at(builder, part->path, part->site, NONE)->amounts.values, values);
    add_each_metric(builder->nodes[part->path].total.values, values);
    add_each_metric(builder->table->whole.values, values);
}

static void link_paths(struct builder *builder)
{
    for (size_t path = builder->profile->paths.count; path-- > 0;) {
        uint32_t parent = builder->profile->paths.items[path].parent;

        if (parent == NONE)
            continue;
        builder->nodes[path].sibling = builder->nodes[parent].child;
        builder->nodes[parent].child = path + 1;
        add_each_metric(builder->nodes[parent].total.values, builder->nodes[path].total.values);
    }
}

// Goes depth first, and unlinks each child as it enters it.
static void add_call_costs(struct builder *builder, uint32_t root)
{
    const struct path *paths = builder->profile->paths.items;
    bool is_entering = true;

    for (uint32_t at = root; at != NONE;) {
        const struct path *path = &paths[at];
        struct path_node *node = &builder->nodes[at];

        if (is_entering && builder->activations[path->function]++ == 0)
            add_each_metric(
                cost_at(builder, path->parent, path->site, path->function)->amounts.values,
                node->total.values);
        if ((is_entering = node->child != 0)) {
            at = node->child - 1;
            node->child = builder->nodes[at].sibling;
        } else {
            builder->activations[path->function]--;
            at = path->parent;
        }
    }
}

static int compare_costs(const void *left_item, const void *right_item)
{
    const struct cost *left = left_item, *right = right_item;
    int order =
        COMPARE(map_pair(left->function, left->line), map_pair(right->function, right->line));

    return order ? order : COMPARE(right->callee, left->callee);
}

void cost_table_build(struct cost_table *table, const struct profile *profile)
{
    const struct path *paths = profile->paths.items;
    struct builder builder = {
        .profile = profile,
        .table = table,
        .nodes = memory_allocate(profile->paths.count, sizeof *builder.nodes),
        .activations = memory_allocate(profile->functions.count, sizeof *builder.activations),
    };

    *table = (struct cost_table){0};
    visit_self_parts(profile, add_own_cost, &builder);
    link_paths(&builder);
    for (size_t path = 0; path < profile->paths.count; path++) {
        if (paths[path].parent == NONE)
            add_call_costs(&builder, path);
    }
    array_each(edge, &profile->edges) {
        struct cost *cost =
            cost_at(&builder, edge->caller, edge->site, paths[edge->callee].function);

        amount_add(&cost->calls, edge->calls);
    }
    array_sort(&table->rows, compare_costs);

    map_free(&builder.index);
    free(builder.nodes);
    free(builder.activations);
}

void cost_table_free(struct cost_table *table)
{
    array_free(&table->rows);
}
