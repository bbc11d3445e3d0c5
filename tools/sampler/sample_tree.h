// A thread's samples, summed by call path. All zeros is empty.
#ifndef CPROF_SAMPLER_SAMPLE_TREE_H
#define CPROF_SAMPLER_SAMPLE_TREE_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "runtime/code/backtrace.h"

// As a sample record of the trace. Its id is its index plus 1.
struct sample_node {
    struct module *module;
    uintptr_t address;
    uint64_t cpu_ns, waiting_ns;
    uint32_t parent;
    uint16_t flags;
    bool has_changed;
    uint8_t stands_in; // for so many more samples: see backtrace_stride
};

struct sample_tree {
    ARRAY(struct sample_node) nodes;
    struct map index;
    struct map latest_leaves; // the newest node of a function below a parent
    ARRAY(uint32_t) changed;  // the ids of those that have, until a writer resets both
};

// The id of the path's last place. Each new node is taken from `*budget`. Once that is spent, a new
// path is cut down to its last place. For `stride`, see backtrace_stride.
uint32_t sample_tree_find(struct sample_tree *tree, const struct backtrace *path, uint8_t stride,
                          uint64_t *budget);

void sample_tree_add(struct sample_tree *tree, uint32_t id, uint64_t cpu_ns, uint64_t waiting_ns);

void sample_tree_free(struct sample_tree *tree);

#endif
