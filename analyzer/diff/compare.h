// Makes a comparison, by taking the other modules of this folder in turn.
#ifndef CPROF_DIFF_COMPARE_H
#define CPROF_DIFF_COMPARE_H

#include "analyzer/diff/comparison.h"

void comparison_build(struct comparison *comparison, const struct profile *const *profiles,
                      const char *const *labels, uint32_t metric);

// The same sides by another metric, at less cost. Its functions and stacks have the same indices,
// and it has no warnings or gates. It borrows from `base`, which must outlive it.
void comparison_remeasure(struct comparison *comparison, const struct comparison *base,
                          uint32_t metric);

#endif
