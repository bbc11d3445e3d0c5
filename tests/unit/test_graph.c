#include "analyzer/base/graph.h"
#include "analyzer/base/memory.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

enum { NODES = 12, ARCS = 14 };

static void find_reachable(const struct arc *arcs, bool reaches[NODES][NODES])
{
    for (int index = 0; index < ARCS; index++)
        reaches[arcs[index].from][arcs[index].to] = true;
    for (int middle = 0; middle < NODES; middle++) {
        for (int from = 0; from < NODES; from++) {
            for (int to = 0; to < NODES; to++)
                reaches[from][to] |= reaches[from][middle] && reaches[middle][to];
        }
    }
}

UNIT_TEST(random_graphs_agree_with_their_closure)
{
    for (unsigned seed = 0; seed < 500; seed++) {
        bool reaches[NODES][NODES] = {{0}}, marks[NODES] = {[0] = true};
        struct arc arcs[ARCS];
        struct graph graph;
        unsigned chance = seed;

        for (int index = 0; index < ARCS; index++)
            arcs[index] = (struct arc){rand_r(&chance) % NODES, rand_r(&chance) % NODES};
        find_reachable(arcs, reaches);
        graph_build(&graph, NODES, arcs, ARCS);
        graph_spread(&graph, marks);

        bool *in_cycle = graph_find_cycles(&graph);

        for (int node = 0; node < NODES; node++) {
            assert_int_equal(in_cycle[node], reaches[node][node]);
            assert_int_equal(marks[node], node == 0 || reaches[0][node]);
        }
        free(in_cycle);
        graph_free(&graph);
    }
}

UNIT_TEST(a_long_cycle_needs_no_deep_stack)
{
    enum { LENGTH = 1000000 };
    struct arc *arcs = memory_allocate(LENGTH, sizeof *arcs);
    struct graph graph;

    for (uint32_t node = 0; node < LENGTH; node++)
        arcs[node] = (struct arc){node, node + 1 < LENGTH ? node + 1 : 1};
    graph_build(&graph, LENGTH, arcs, LENGTH);

    bool *in_cycle = graph_find_cycles(&graph);

    assert_true(!in_cycle[0] && in_cycle[1] && in_cycle[LENGTH - 1]);
    free(in_cycle);
    free(arcs);
    graph_free(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_agree_with_their_closure),
        cmocka_unit_test(a_long_cycle_needs_no_deep_stack),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
