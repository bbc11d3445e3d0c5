// Decides which runs of two sides are of the same command, though programs are renamed and
// arguments hold temporary names, and deals each side's runs into repeats.
#ifndef CPROF_DIFF_SUITE_H
#define CPROF_DIFF_SUITE_H

#include "analyzer/diff/comparison.h"

// Completes the comparison's `runs`, and sets its `command_count` and `run_counts`. A command that
// has no match is an obstacle.
void suite_match(struct comparison *comparison);

#endif
