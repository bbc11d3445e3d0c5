// Merges the call paths of two profiles into one tree of stacks.
#ifndef CPROF_DIFF_TREE_H
#define CPROF_DIFF_TREE_H

#include "analyzer/diff/comparison.h"

// Fills the comparison's `nodes`, and its `stacks` but for figures and sites. Needs its `matches`.
void tree_build(struct comparison *comparison);

// Sets the site of each stack whose calls changed. Needs their figures.
void tree_find_sites(struct comparison *comparison);

#endif
