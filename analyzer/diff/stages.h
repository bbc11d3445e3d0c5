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
// figures and sites.
void tree_build(struct comparison *comparison);

// Measures the functions and stacks in each run, and tells their changes from noise. Sets every
// change in the comparison, and the range of its drift.
void figures_measure(struct comparison *comparison);

// Sets the site of each stack whose calls changed.
void tree_find_sites(struct comparison *comparison);

// Finds where a change starts. A slower function raises the totals of all above it, and an added
// call raises the calls and times of all below it; neither of those is a cause. Sets each
// function's `own` and `cause`, and the ranking.
void causes_find(struct comparison *comparison);

#endif
