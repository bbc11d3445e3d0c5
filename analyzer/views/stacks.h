// A profile's paths as a tree of stacks: call sites are merged, and by default threads too.
// Light mode's pairs are in it only if the metric is calls.
#ifndef CPROF_VIEWS_STACKS_H
#define CPROF_VIEWS_STACKS_H

#include "analyzer/model/profile.h"

struct stack_options {
    bool per_thread; // each thread gets a root of its own
};

// Comes after its parent in the array.
struct stack {
    uint32_t parent;         // NONE for the root
    uint32_t child, sibling; // the first and the next; or NONE
    uint32_t function;       // NONE for the root and for a thread's root
    uint32_t thread;         // NONE unless threads are kept apart
    int64_t self, total;     // of the tree's metric
    int64_t calls;           // means nothing in light mode
    int64_t wait_ns;         // its own, whatever the metric
};

// Item 0 is the root of everything.
struct stacks {
    const struct profile *profile;
    uint32_t metric;
    ARRAY(struct stack) nodes;
    uint32_t *path_nodes; // by path: its node for the last thread that used it, or 0
};

void stacks_build(struct stacks *stacks, const struct profile *profile, uint32_t metric,
                  struct stack_options options);
void stacks_free(struct stacks *stacks);

// Puts each node's children in order of name, so that output is the same from run to run.
void stacks_sort(struct stacks *stacks);

// Goes depth first, and meets each node twice: on entering it and on leaving it. Starts zeroed,
// which is the entry to the root.
struct stack_walk {
    uint32_t node;
    uint32_t depth;
    bool leaving; // setting it skips the node's children, and the node is not met again
};

// False after leaving the root.
bool stacks_step(const struct stacks *stacks, struct stack_walk *walk);

#endif
