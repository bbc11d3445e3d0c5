// Compilers number lambdas in their order, so adding or removing one renames those after it, and
// every template that is instantiated with them.
#ifndef CPROF_DIFF_LAMBDAS_H
#define CPROF_DIFF_LAMBDAS_H

#include "analyzer/diff/comparison.h"

// By function of the old side: the new side's that it is, if calls show that it was renumbered; or
// NONE. It needs the comparison's `runs`. The caller frees the result.
uint32_t *lambdas_find_renumbered(const struct comparison *comparison);

// Whether two signatures are equal but for their lambdas' numbers.
bool differ_only_in_lambdas(const char *one, const char *other);

#endif
