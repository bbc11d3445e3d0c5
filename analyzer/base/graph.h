// Questions about a directed graph, answered in linear time and without recursion.
#ifndef CPROF_BASE_GRAPH_H
#define CPROF_BASE_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct arc {
    uint32_t from, to;
};

struct graph {
    size_t node_count;
    size_t *starts; // a node's targets are from its start up to the next node's
    uint32_t *targets;
};

void graph_build(struct graph *graph, size_t node_count, const struct arc *arcs, size_t arc_count);
void graph_free(struct graph *graph);

// Also marks all that can be reached from the nodes that are marked.
void graph_spread(const struct graph *graph, bool *marks);

// For each node, whether it can be reached from itself. The caller frees the result.
bool *graph_find_cycles(const struct graph *graph);

#endif
