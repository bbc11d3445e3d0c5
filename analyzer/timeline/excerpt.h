// A thread's steps, cut to the timeline's excerpt.
#ifndef CPROF_TIMELINE_EXCERPT_H
#define CPROF_TIMELINE_EXCERPT_H

#include "analyzer/timeline/walk.h"

// As walk_track, for the steps within the excerpt. A call that is open at its start begins there as
// restated, and has no waits. One that is open at its end ends there with CALL_GOES_ON.
void walk_excerpt(const struct walk *walk);

#endif
