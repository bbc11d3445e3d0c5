// Measures a comparison's functions and stacks in each run, and tells their changes from noise.
#ifndef CPROF_DIFF_FIGURES_H
#define CPROF_DIFF_FIGURES_H

#include "analyzer/diff/comparison.h"

// Sets every change in the comparison, and the range of its drift.
void figures_measure(struct comparison *comparison);

#endif
