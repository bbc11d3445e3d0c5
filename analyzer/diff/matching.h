// Decides which functions of two profiles are the same, though builds, files and lines differ.
#ifndef CPROF_DIFF_MATCHING_H
#define CPROF_DIFF_MATCHING_H

#include "analyzer/diff/comparison.h"

// Fills `comparison->functions`, but for their figures. And fills `matches`.
void match_functions(struct comparison *comparison);

#endif
