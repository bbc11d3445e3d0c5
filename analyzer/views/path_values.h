// One metric's values on the tree of paths, over all threads. The caller frees each result.
#ifndef CPROF_VIEWS_PATH_VALUES_H
#define CPROF_VIEWS_PATH_VALUES_H

#include "analyzer/model/paths.h"

// By path, without its callees.
int64_t *path_selves(const struct profile *profile, uint32_t metric);

// Turns each path's own value into its total, with all below it.
void paths_add_callees(const struct profile *profile, int64_t *values);

#endif
