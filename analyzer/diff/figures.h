// Measures a comparison's functions and stacks in each run, and tells their changes from noise.
#ifndef CPROF_DIFF_FIGURES_H
#define CPROF_DIFF_FIGURES_H

#include "analyzer/diff/comparison.h"
#include "analyzer/diff/runs.h"

// The chance of a false alarm that is accepted for each kind of figure, over all functions.
#define FALSE_ALARM_CHANCE 0.01

// Where each side's figures come from.
struct sources {
    struct runs runs[SIDE_COUNT];
    uint32_t *nodes[SIDE_COUNT]; // from tree_build
    double *doubts;              // by function: how far its self value may be off in every run
    double sample_weight; // of one sample, in the comparison's metric; 0 if it is not sampled
    bool is_throttled;    // so that calls are not exact
};

// Sets every change in the comparison, and the range of its drift.
void figures_measure(struct comparison *comparison, const struct sources *sources);

#endif
