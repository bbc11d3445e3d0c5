// Puts the binaries that a trace names in the user's cache. A copy may take longer than a ring
// lasts, so a thread of its own makes it.
#ifndef CPROF_SAMPLER_KEEPING_H
#define CPROF_SAMPLER_KEEPING_H

#include "tools/sampler/binaries.h"

// Only the first call for a binary does anything.
void keeping_add(struct binary *binary);

// Starts on those that have been added; and if it `waits`, returns once all are kept.
void keeping_catch_up(bool waits);

#endif
