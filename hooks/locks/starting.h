// Starts libcprof_locks, from its constructor or from a wrapper that is called before that.
#ifndef CPROF_HOOKS_LOCKS_STARTING_H
#define CPROF_HOOKS_LOCKS_STARTING_H

#include "hooks/wrap/lookup.h"
#include "runtime/probes/entries.h"

// Returns whether the probe has started. It cannot before libc has.
bool locks_start(void);

#endif
