// Numbers a profile's things by what they are, so that the order in which ranks were merged leaves
// no mark.
#ifndef CPROF_TRANSFORM_ORDER_H
#define CPROF_TRANSFORM_ORDER_H

#include "analyzer/model/profile.h"

// Functions, sites, paths, rows and warnings. The rows may be in any order before, and no paths
// can be added afterwards.
void profile_order_all(struct profile *profile);

#endif
