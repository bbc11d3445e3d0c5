// Whether the runs of two sides ended alike. A run that stopped early did less, and would seem
// fast.
#ifndef CPROF_DIFF_ENDINGS_H
#define CPROF_DIFF_ENDINGS_H

#include "analyzer/diff/comparison.h"

// Adds an obstacle for each command whose runs did not. Needs the comparison's `runs`.
void endings_check(struct comparison *comparison);

// The last program in the run's first process, whose ending is the run's.
const struct process *last_image_of(const struct run *run);

#endif
