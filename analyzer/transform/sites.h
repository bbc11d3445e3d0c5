// A profile's sites in one order, whichever way its traces and packs were merged.
#ifndef CPROF_TRANSFORM_SITES_H
#define CPROF_TRANSFORM_SITES_H

#include "analyzer/model/profile.h"

// Drops the sites that nothing names, such as the lines of frames that a sample only passed
// through, and sorts the rest by module and source. `path_index` is stale afterwards.
void profile_order_sites(struct profile *profile);

#endif
