// Measures a comparison's functions and stacks in each run, and tells their changes from noise.
#ifndef CPROF_DIFF_FIGURES_H
#define CPROF_DIFF_FIGURES_H

#include "analyzer/diff/comparison.h"

// Where each side's figures come from.
struct sources {
    uint32_t *nodes[SIDE_COUNT]; // from tree_build
    bool is_throttled;           // so that calls are not exact
};

// Sets every change in the comparison, and the range of its drift.
void figures_measure(struct comparison *comparison, const struct sources *sources);

#endif
