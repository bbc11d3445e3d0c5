// The shape of the tree of call paths.
#ifndef CPROF_MODEL_PATHS_H
#define CPROF_MODEL_PATHS_H

#include "analyzer/model/profile.h"

// By path: whether its function is nowhere above it. A function's total is that of such paths.
// The caller frees the result.
bool *outermost_paths(const struct profile *profile);

#endif
