// Finds where a change starts. A slower function raises the totals of all above it, and an added
// call raises the calls and times of all below it; neither of those is a cause.
#ifndef CPROF_DIFF_CAUSES_H
#define CPROF_DIFF_CAUSES_H

#include "analyzer/diff/comparison.h"

// Sets each function's `own` and `cause`, and the ranking. Needs all figures and verdicts.
void find_causes(struct comparison *comparison);

#endif
