// Keeps the tasks as the perf records tell of them: which there are, their states and their times.
#ifndef CPROF_SAMPLER_HISTORY_H
#define CPROF_SAMPLER_HISTORY_H

#include "tools/sampler/rings.h"
#include "tools/sampler/traces.h"

struct history {
    struct rings rings;
    struct tasks tasks;
    struct traces traces;
    bool has_had_records; // since the caller last reset this
};

// Handles the records up to `now`.
void history_read(struct history *history, uint64_t now);

// Accounts for the time of a process's threads up to `time`, in the states that they are in.
void history_advance(const struct task_process *process, uint64_t time);

// A thread that was running before it was followed. Its process's mappings are read from /proc.
void history_add_running(struct history *history, uint32_t pid, uint32_t tid, uint64_t time);

#endif
