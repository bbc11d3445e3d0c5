// How long a profile's processes were being recorded.
#ifndef CPROF_VIEWS_WINDOW_H
#define CPROF_VIEWS_WINDOW_H

#include "analyzer/model/profile.h"

// The time in which at least one process ran and was not paused. A profile has the length of a
// process's pauses but not their moments, so processes that overlap are taken to pause together.
int64_t recorded_wall_ns(const struct profile *profile);

#endif
