#include "tools/sampler/sample_tree.h"

#include "tools/sampler/address_space.h"

// 0 if it is new and may not be.
static uint32_t find_child(struct sample_tree *tree, uint32_t parent, struct place place,
                           bool may_add)
{
    uint32_t module = place.module ? mapped_module_of(place.module)->index + 1 : 0;
    uint64_t key = map_pair(parent, module << 16 | place.flags);

    if (!may_add)
        return map_find(&tree->index, place.address, key) + 1;
    return 1 + map_find_or_append(&tree->index, place.address, key, &tree->nodes,
                                  (struct sample_node){.module = place.module,
                                                       .address = place.address,
                                                       .parent = parent,
                                                       .flags = place.flags});
}

uint32_t sample_tree_find(struct sample_tree *tree, const struct backtrace *path, uint64_t *budget)
{
    struct place last = path->places[path->count - 1];
    size_t known = tree->nodes.count, depth = 0;
    uint32_t id = 0;

    do
        id = find_child(tree, id, path->places[depth], *budget >= path->count);
    while (id != 0 && ++depth < path->count);
    *budget -= tree->nodes.count - known;
    last.flags = TRACE_RECORD_CUT;
    return id != 0 ? id : find_child(tree, 0, last, true);
}

void sample_tree_add(struct sample_tree *tree, uint32_t id, uint64_t cpu_ns, uint64_t waiting_ns)
{
    struct sample_node *node = &tree->nodes.items[id - 1];

    node->cpu_ns += cpu_ns;
    node->waiting_ns += waiting_ns;
    if (!node->has_changed)
        array_append(&tree->changed, id);
    node->has_changed = true;
}

void sample_tree_free(struct sample_tree *tree)
{
    array_free(&tree->nodes);
    array_free(&tree->changed);
    map_free(&tree->index);
}
