// Keeps the tasks as the perf records tell of them: which there are, their states and their times.
#ifndef CPROF_SAMPLER_HISTORY_H
#define CPROF_SAMPLER_HISTORY_H

#include "tools/sampler/sampler.h"

// Handles the records up to `now`.
void history_read(struct sampler *sampler, uint64_t now);

// Accounts for the time of a process's threads up to `time`, in the states that they are in.
void history_advance(const struct task_process *process, uint64_t time);

// A thread that was running before it was followed. Its process's mappings are read from /proc.
void history_add_running(struct sampler *sampler, uint32_t pid, uint32_t tid, uint64_t time);

#endif
