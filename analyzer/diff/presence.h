// Whether what one side has no record of did not run there, or was only missed by its samples.
#ifndef CPROF_DIFF_PRESENCE_H
#define CPROF_DIFF_PRESENCE_H

#include "analyzer/diff/comparison.h"

// Sets each function's `presence`. It needs the verdicts.
void presence_decide(struct comparison *comparison);

// For a stack whose calls are not known: whether just one side ran it. It needs only the means.
bool stack_came_or_went(const struct comparison *comparison, const struct compared_stack *stack);

#endif
