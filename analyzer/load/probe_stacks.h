// Puts the rows of `--heap` and `--locks` on their call paths: the calls that had hooks, and the
// unwound frames above and below them.
#ifndef CPROF_LOAD_PROBE_STACKS_H
#define CPROF_LOAD_PROBE_STACKS_H

#include "analyzer/load/thread_merge.h"

// After merger_describe_timing: a process that only its probes have seen has no calls and no time.
void describe_probed_process(const struct image *image, struct process *process);

// After the thread's calls and samples. Leaves its path and its site in each row.
void merge_probe_rows(struct thread_merge *work);

#endif
