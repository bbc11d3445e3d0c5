// The stages of comparison_build, in their order. Each is in the file that its name starts with.
#ifndef CPROF_DIFF_STAGES_H
#define CPROF_DIFF_STAGES_H

#include "analyzer/diff/comparison.h"

// Decides which runs of two sides are of the same command, though programs are renamed and
// arguments hold temporary names, and deals each side's runs into repeats. Completes `runs`, and
// sets `command_count` and `run_counts`. A command that has no match is an obstacle.
void suite_match(struct comparison *comparison);

// Decides which functions of two profiles are the same, though builds, files and lines differ.
// Fills `matches`, and `functions` but for their figures.
void matching_pair_functions(struct comparison *comparison);

// Merges the call paths of two profiles into one tree. Fills `nodes`, and `stacks` but for their
// figures and charges. Tells the libraries' functions from the user's.
void tree_build(struct comparison *comparison);

// Sets the values of each `self`, `total` and `calls`.
void figures_find_means(struct comparison *comparison);

// Finds where a change starts. Sets each stack's `scale` and `by_calls`, and each function's `own`
// and the values of its `cost`.
void causes_charge(struct comparison *comparison);

// Tells changes from noise. Sets the verdict of every change, and the range of the drift.
void figures_judge(struct comparison *comparison);

// Then comes presence_decide, of presence.h.

// Decides which functions are causes, and finds the line of each. Sets the ranking.
void origins_find(struct comparison *comparison);

#endif
