// What a thread's segment says of it as a whole: its name, its times and its samples.
#ifndef CPROF_LOAD_THREAD_FIGURES_H
#define CPROF_LOAD_THREAD_FIGURES_H

#include "analyzer/load/thread_merge.h"

// Adds the profile's thread, once the records are repaired.
void merge_describe_thread(struct thread_merge *work, uint32_t process);

#endif
