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

enum { NO_INBOX = -1 };

// NULL if this process has none. A forked child keeps its parent's.
struct trace_outcome *inbox_counts(void);

int inbox_id(void);

// The pid of the process that made it, for one that has an inbox.
uint32_t inbox_creator(void);

// Whether another process has it too.
bool inbox_is_shared(void);

void inbox_join(int id, uint64_t run_id);

// For a process whose environment was emptied.
void inbox_join_ancestors(void);

// Unless this process has one.
void inbox_create(uint64_t run_id);

#endif
