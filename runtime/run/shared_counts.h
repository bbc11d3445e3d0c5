// A page of System V shared memory, for processes that cannot count themselves in another's
// trace: those that run as another user or in a chroot, and those of a run that is written in
// batches.
//
// It needs no file and no descriptor, and goes away with the last process that has it. Any local
// user can reach it, so it holds only counts. Callers hold the store's lock, or are starting the
// process.
#ifndef CPROF_RUN_SHARED_COUNTS_H
#define CPROF_RUN_SHARED_COUNTS_H

#include "trace_outcome.h"

enum { NO_SHARED_COUNTS = -1 };

// NULL if this process has none. A forked child keeps its parent's.
struct trace_outcome *shared_counts_get(void);

int shared_counts_id(void);

// The pid of the process that made the page, for a process that has it.
uint32_t shared_counts_creator(void);

// Whether another process has it too.
bool shared_counts_is_shared(void);

void shared_counts_join(int id, uint64_t run_id);

// For a process whose environment was emptied.
void shared_counts_join_ancestors(void);

// Unless this process has one.
void shared_counts_create(uint64_t run_id);

#endif
