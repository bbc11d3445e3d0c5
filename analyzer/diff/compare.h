// Makes a comparison, by taking the other modules of this folder in turn.
#ifndef CPROF_DIFF_COMPARE_H
#define CPROF_DIFF_COMPARE_H

#include "analyzer/diff/comparison.h"

void comparison_build(struct comparison *comparison, const struct profile *const *profiles,
                      const char *const *labels, uint32_t metric);

#endif
