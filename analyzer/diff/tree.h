// Merges the call paths of two profiles into one tree of stacks.
#ifndef CPROF_DIFF_TREE_H
#define CPROF_DIFF_TREE_H

#include "analyzer/diff/comparison.h"

// Fills `comparison->stacks`, but for their figures and sites. Needs its `matches`. For each
// side, `nodes` gets an array that gives each path that has a tally its stack. The caller frees
// both.
void tree_build(struct comparison *comparison, uint32_t *nodes[SIDE_COUNT]);

// Sets the site of each stack whose calls changed. Needs their figures.
void tree_find_sites(struct comparison *comparison, uint32_t *const nodes[SIDE_COUNT]);

#endif
