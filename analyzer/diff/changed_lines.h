// The line at which a link's change is, though lines move between builds.
#ifndef CPROF_DIFF_CHANGED_LINES_H
#define CPROF_DIFF_CHANGED_LINES_H

#include "analyzer/diff/comparison.h"

// Sets each link's `line`. That of a function's own code stays unknown unless samples or a probe
// put at least half of the change on one line.
void changed_lines_find(const struct comparison *comparison, struct compared_link *const *links,
                        size_t count);

#endif
