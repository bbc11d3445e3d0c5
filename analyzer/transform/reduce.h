// Rebuilds a profile with only some of its threads, stacks and functions.
#ifndef CPROF_TRANSFORM_REDUCE_H
#define CPROF_TRANSFORM_REDUCE_H

#include "analyzer/model/profile.h"
#include "analyzer/transform/reduction.h"

#define HIDDEN_MARKER "[hidden]"

// Stacks are judged before functions are hidden. What is hidden at a root goes to HIDDEN_MARKER.
// Functions, threads and processes that are left with nothing are removed. Of light mode's pairs,
// those stay whose calls are all known to be kept: see `lacks_some_calls`.
void profile_reduce(struct profile *profile, const struct reduction *reduction);

#endif
