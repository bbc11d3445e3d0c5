// A light trace's samples: whole stacks, which owe nothing to its calls.
#ifndef CPROF_LOAD_STACKS_H
#define CPROF_LOAD_STACKS_H

#include "analyzer/load/thread_merge.h"

// Adds all of the thread's CPU time and waiting: on its stacks, or else to a marker.
void merge_stacks(struct thread_merge *work);

#endif
