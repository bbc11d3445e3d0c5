// Counts each later process of a run in another's trace, so that a reader can tell if it is
// missing.
//
// A forked child is counted in its parent's trace, and an executed program in the run's first. What
// cannot reach those files is counted in the inbox.
// Callers hold the store's lock, or are starting the process.
#ifndef CPROF_STORE_PROCESS_COUNTS_H
#define CPROF_STORE_PROCESS_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

// For a later process that has made its file. Returns its header's `counted_by`.
uint64_t roster_enter(void);

// For a process that could not. Returns whether others have failed before it.
bool roster_enter_lost(int error);

// Makes ready for forked children. `start` is a mapping of the start of this process's file, other
// than store_first_page; or NULL if it is written in batches.
void roster_open(char *start);

// Moves the inbox's counts to this process's trace.
void roster_collect(void);

#endif
