// Numbers a profile's things by what they are, so that the order in which its parts were merged
// leaves no mark.
#ifndef CPROF_TRANSFORM_ORDER_H
#define CPROF_TRANSFORM_ORDER_H

#include "analyzer/model/profile.h"

// Functions, sites, paths, rows and warnings. The rows may be in any order before, and no paths
// can be added afterwards.
void profile_order_all(struct profile *profile);

// Drops the sites that nothing names, such as the lines of frames that a sample only passed
// through, with their chains, and sorts the rest by module and source. `path_index` is stale
// afterwards.
void profile_order_sites(struct profile *profile);

// Drops the functions that nothing names.
void profile_drop_unused_functions(struct profile *profile);

// Likewise, and sorts the rows that are about all processes.
void profile_order_for_pack(struct profile *profile);

#endif
