// Gives each sample to the function that holds its address, on the path of the call that was open,
// and each of the probes' rows to that call itself.
#ifndef CPROF_LOAD_SAMPLES_H
#define CPROF_LOAD_SAMPLES_H

#include "analyzer/load/thread_merge.h"

// Adds the samples and the probes' rows, once all the calls are in.
void merge_samples(struct thread_merge *work);

#endif
