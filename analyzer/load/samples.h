// Gives each sample to the function that holds its address, on the path of the call that was open.
#ifndef CPROF_LOAD_SAMPLES_H
#define CPROF_LOAD_SAMPLES_H

#include "analyzer/load/thread_merge.h"

// Adds the samples, once all the calls are in.
void merge_samples(struct thread_merge *work);

#endif
