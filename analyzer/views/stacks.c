#include "analyzer/views/stacks.h"

#include "analyzer/base/amount.h"
#include "analyzer/model/labels.h"

#include <string.h>

struct builder {
    struct stacks *stacks;
    struct stack_options options;
    struct map index;
};

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function,
                         uint32_t thread)
{
    struct stacks *stacks = builder->stacks;
    uint32_t *slot = map_slot(&builder->index, map_pair(parent, thread), function);

    if (*slot == NONE) {
        struct stack node = {.parent = parent,
                             .child = NONE,
                             .sibling = stacks->nodes.items[parent].child,
                             .function = function,
                             .thread = thread};

        *slot = array_append(&stacks->nodes, node);
        stacks->nodes.items[parent].child = *slot;
    }
    return *slot;
}

// A thread's tally for a path comes after its tally for the path's parent.
static uint32_t node_of(struct builder *builder, const struct tally *tally)
{
    const struct path *path = &builder->stacks->profile->paths.items[tally->path];
    uint32_t *node = &builder->stacks->path_nodes[tally->path];
    uint32_t thread = builder->options.per_thread ? tally->thread : NONE, parent = 0;

    if (*node != 0 && thread == NONE)
        return *node;
    if (path->parent != NONE)
        parent = builder->stacks->path_nodes[path->parent];
    else if (thread != NONE)
        parent = child_of(builder, 0, NONE, thread);
    return *node = child_of(builder, parent, path->function, thread);
}

void stacks_build(struct stacks *stacks, const struct profile *profile, uint32_t metric,
                  struct stack_options options)
{
    struct builder builder = {.stacks = stacks, .options = options};

    *stacks =
        (struct stacks){.profile = profile,
                        .metric = metric,
                        .path_nodes = memory_allocate(profile->paths.count, sizeof(uint32_t))};
    array_append(&stacks->nodes, (struct stack){NONE, NONE, NONE, NONE, NONE, 0, 0, 0, 0});
    map_reserve(&builder.index, profile->paths.count);
    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        if (metric != METRIC_CALLS && path_is_of_pairs(profile, profile->tallies.items[tally].path))
            continue;

        uint32_t node = node_of(&builder, &profile->tallies.items[tally]);

        amount_add(&stacks->nodes.items[node].self, profile_value(profile, metric, tally));
        amount_add(&stacks->nodes.items[node].calls, profile_value(profile, METRIC_CALLS, tally));
        amount_add(&stacks->nodes.items[node].wait_ns, profile_value(profile, METRIC_WAIT, tally));
    }
    map_free(&builder.index);

    for (size_t index = stacks->nodes.count; index-- > 0;) {
        struct stack *node = &stacks->nodes.items[index];

        amount_add(&node->total, node->self);
        if (node->parent != NONE)
            amount_add(&stacks->nodes.items[node->parent].total, node->total);
    }
}

void stacks_free(struct stacks *stacks)
{
    array_free(&stacks->nodes);
    free(stacks->path_nodes);
}

struct child {
    const char *name;
    uint32_t node;
};

static int compare_children(const void *left_item, const void *right_item)
{
    const struct child *left = left_item, *right = right_item;

    return left->name != right->name ? strcmp(left->name, right->name)
                                     : COMPARE(left->node, right->node);
}

void stacks_sort(struct stacks *stacks)
{
    static const char thread_name[] = ""; // all equal, so threads stay in order of starting
    const struct function *functions = stacks->profile->functions.items;
    struct stack *nodes = stacks->nodes.items;
    ARRAY(struct child) children = {0};

    array_each(parent, &stacks->nodes) {
        children.count = 0;
        for (uint32_t node = parent->child; node != NONE; node = nodes[node].sibling) {
            uint32_t function = nodes[node].function;
            const char *name =
                function == NONE ? thread_name : function_label(&functions[function]);

            array_append(&children, (struct child){name, node});
        }
        array_sort(&children, compare_children);

        uint32_t *link = &parent->child;

        array_each(child, &children) {
            *link = child->node;
            link = &nodes[child->node].sibling;
        }
        *link = NONE;
    }
    array_free(&children);
}

bool stacks_step(const struct stacks *stacks, struct stack_walk *walk)
{
    const struct stack *node = &stacks->nodes.items[walk->node];

    if (!walk->leaving && node->child != NONE)
        *walk = (struct stack_walk){node->child, walk->depth + 1, false};
    else if (!walk->leaving)
        walk->leaving = true;
    else if (node->sibling != NONE)
        *walk = (struct stack_walk){node->sibling, walk->depth, false};
    else if (node->parent != NONE)
        *walk = (struct stack_walk){node->parent, walk->depth - 1, true};
    else
        return false;
    return true;
}
