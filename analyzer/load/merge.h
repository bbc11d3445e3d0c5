// Adds the threads of one image after another to a profile's paths, tallies and edges.
#ifndef CPROF_LOAD_MERGE_H
#define CPROF_LOAD_MERGE_H

#include "analyzer/load/thread_merge.h"

// Says in `process` how the image with this header was measured.
void merger_describe_timing(struct profile *profile, const struct trace_header *header,
                            struct process *process);

// The thread is of the image that the resolver has entered, and its records are changed.
// It has been closed: see closing.h.
void merger_add_thread(struct merger *merger, struct image_thread *thread, uint32_t process);

// For when the profile's tallies have been taken away.
void merger_forget_tallies(struct merger *merger);

void merger_free(struct merger *merger);

#endif
