// A light trace's pairs: what they show of its code, and their calls.
#ifndef CPROF_LOAD_PAIRS_H
#define CPROF_LOAD_PAIRS_H

#include "analyzer/load/thread_merge.h"

// Goes through the pairs of all of the image that the resolver has entered, before any is merged.
void merger_learn_pairs(struct merger *merger);
void merger_forget_pairs(struct merger *merger);

// Adds the thread's calls, on paths under the profile's `pairs`.
void merge_pairs(struct thread_merge *work);

#endif
