// The filter that needs functions' totals.
#ifndef CPROF_VIEWS_SMALL_H
#define CPROF_VIEWS_SMALL_H

#include "analyzer/model/profile.h"

// Hides each function whose total is under `share`, from 0 to 1, of the metric's.
void profile_hide_small(struct profile *profile, uint32_t metric, double share);

#endif
