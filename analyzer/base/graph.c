#include "analyzer/base/graph.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"

void graph_build(struct graph *graph, size_t node_count, const struct arc *arcs, size_t arc_count)
{
    *graph = (struct graph){.node_count = node_count,
                            .starts = memory_allocate(node_count + 1, sizeof *graph->starts),
                            .targets = memory_allocate(arc_count, sizeof *graph->targets)};

    // Each start is first the end of its node's targets, and moves down as they are filled in.
    for (size_t index = 0; index < arc_count; index++)
        graph->starts[arcs[index].from]++;
    for (size_t node = 0; node < node_count; node++)
        graph->starts[node + 1] += graph->starts[node];
    for (size_t index = 0; index < arc_count; index++)
        graph->targets[--graph->starts[arcs[index].from]] = arcs[index].to;
}

void graph_free(struct graph *graph)
{
    free(graph->starts);
    free(graph->targets);
}

void graph_spread(const struct graph *graph, bool *marks)
{
    ARRAY(uint32_t) pending = {0};

    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (marks[node])
            array_append(&pending, node);
    }
    while (pending.count > 0) {
        uint32_t node = pending.items[--pending.count];

        for (size_t index = graph->starts[node]; index < graph->starts[node + 1]; index++) {
            if (!marks[graph->targets[index]])
                array_append(&pending, graph->targets[index]);
            marks[graph->targets[index]] = true;
        }
    }
    array_free(&pending);
}

// Tarjan's search for strongly connected components.
struct visit {
    uint32_t order;  // of discovery, from 1
    uint32_t lowest; // the least order reached from it among unsettled nodes
    size_t next;     // among the graph's targets
    bool settled;
};

struct search {
    const struct graph *graph;
    struct visit *visits;
    bool *in_cycle;
    ARRAY(uint32_t) trail, unsettled;
    uint32_t discovered;
};

static void discover(struct search *search, uint32_t node)
{
    uint32_t order = ++search->discovered;

    search->visits[node] = (struct visit){order, order, search->graph->starts[node], false};
    array_append(&search->trail, node);
    array_append(&search->unsettled, node);
}

static void settle_component(struct search *search, uint32_t root)
{
    bool has_others = array_last(&search->unsettled) != root;

    while (!search->visits[root].settled) {
        uint32_t member = search->unsettled.items[--search->unsettled.count];

        search->visits[member].settled = true;
        search->in_cycle[member] |= has_others;
    }
}

static void advance(struct search *search)
{
    uint32_t node = array_last(&search->trail);
    struct visit *visit = &search->visits[node];

    if (visit->next == search->graph->starts[node + 1]) {
        search->trail.count--;
        if (visit->lowest == visit->order)
            settle_component(search, node);
        return;
    }

    uint32_t target = search->graph->targets[visit->next];
    const struct visit *reached = &search->visits[target];

    if (reached->order == 0) { // this arc is taken again once the target is explored
        discover(search, target);
        return;
    }
    if (!reached->settled && reached->lowest < visit->lowest)
        visit->lowest = reached->lowest;
    search->in_cycle[node] |= target == node;
    visit->next++;
}

bool *graph_find_cycles(const struct graph *graph)
{
    struct search search = {.graph = graph,
                            .visits = memory_allocate(graph->node_count, sizeof *search.visits),
                            .in_cycle = memory_allocate(graph->node_count, sizeof(bool))};

    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (search.visits[node].order == 0)
            discover(&search, node);
        while (search.trail.count > 0)
            advance(&search);
    }
    free(search.visits);
    array_free(&search.trail);
    array_free(&search.unsettled);
    return search.in_cycle;
}
