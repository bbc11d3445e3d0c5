#include "tools/sampler/sample_tree.h"

#include "tools/sampler/address_space.h"

static uint64_t key_of(uint32_t parent, struct place place)
{
    uint32_t module = place.module ? mapped_module_of(place.module)->index + 1 : 0;

    return map_pair(parent, module << 16 | place.flags);
}

// 0 if it is new and may not be.
static uint32_t find_child(struct sample_tree *tree, uint32_t parent, struct place place,
                           bool may_add)
{
    uint64_t key = key_of(parent, place);

    if (!may_add)
        return map_find(&tree->index, place.address, key) + 1;
    return 1 + map_find_or_append(&tree->index, place.address, key, &tree->nodes,
                                  (struct sample_node){.module = place.module,
                                                       .address = place.address,
                                                       .parent = parent,
                                                       .flags = place.flags});
}

static uint32_t find_leaf(struct sample_tree *tree, uint32_t parent, struct place place,
                          uint8_t stride, bool may_add)
{
    uint32_t id = find_child(tree, parent, place, may_add && stride == 1);

    if (id != 0 || !may_add)
        return id;

    uint32_t *latest = map_slot(&tree->latest_leaves, place.function, key_of(parent, place));

    if (*latest == MAP_ABSENT || tree->nodes.items[*latest].stands_in == 0) {
        *latest = find_child(tree, parent, place, true) - 1;
        tree->nodes.items[*latest].stands_in = stride;
    }
    tree->nodes.items[*latest].stands_in--;
    return *latest + 1;
}

uint32_t sample_tree_find(struct sample_tree *tree, const struct backtrace *path, uint8_t stride,
                          uint64_t *budget)
{
    struct place last = path->places[path->count - 1];
    size_t known = tree->nodes.count;
    bool may_add = *budget >= path->count;
    uint32_t id = 0;

    for (size_t depth = 0; depth < path->count && (depth == 0 || id != 0); depth++)
        id = depth + 1 < path->count ? find_child(tree, id, path->places[depth], may_add)
                                     : find_leaf(tree, id, last, stride, may_add);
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
    map_free(&tree->latest_leaves);
}
