// Counts each later process of a run in another's trace, so that a reader can tell if it is
// missing.
//
// A forked child is counted in its parent's trace, and an executed program in the run's first. What
// cannot reach those files goes in the shared counts.
// Callers hold the store's lock, or are starting the process.
#ifndef CPROF_STORE_PROCESS_COUNTS_H
#define CPROF_STORE_PROCESS_COUNTS_H

#include <stdbool.h>
#include <stdint.h>

// For a later process that has made its file; returns its header's `counted_by`. Or for any that
// could not, with the `error`; `*had_failed` is then set if others have failed before it.
uint64_t process_counts_enter(int error, bool *had_failed);

// Makes ready for forked children. `start` is a mapping of the start of this process's file, other
// than store_first_page; or NULL if it is written in batches.
void process_counts_open(char *start);

// Moves the shared counts to this process's trace.
void process_counts_collect(void);

#endif
