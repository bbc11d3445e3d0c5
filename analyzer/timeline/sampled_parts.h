// Light mode's account of what ran inside a slow call: the samples and the waits that fell in it.
#ifndef CPROF_TIMELINE_SAMPLED_PARTS_H
#define CPROF_TIMELINE_SAMPLED_PARTS_H

#include "analyzer/timeline/watches.h"

// Adds the parts of the slow call `row`, which add up to its duration but for what was forgotten.
void sampled_parts_store(struct profile *profile, struct slow_call *row,
                         const struct kept_call *call);

#endif
