// Follows a process that is already running: each of its threads, and its descendants'.
#ifndef CPROF_SAMPLER_ATTACHING_H
#define CPROF_SAMPLER_ATTACHING_H

#include "tools/sampler/sampler.h"

// Opens the sampler on one thread of `pid`. Returns 0 or a negative error, as sampler_open.
int attaching_begin(struct sampler *sampler, uint32_t pid, uint64_t hz, struct event_list events);

// That thread, which is alive even if the main one has ended.
uint32_t attaching_first_thread(void);

// Once the sampler has its trace: adds all the rest. Returns 0 or a negative error. Descendants
// that this user may not sample are counted in `*refused`.
int attaching_finish(struct sampler *sampler, size_t *refused);

#endif
