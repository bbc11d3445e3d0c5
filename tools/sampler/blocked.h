// Finds the call path of a thread that is blocked, for which perf events give no sample.
#ifndef CPROF_SAMPLER_BLOCKED_H
#define CPROF_SAMPLER_BLOCKED_H

#include "runtime/code/backtrace.h"
#include "tools/sampler/tasks.h"

enum blocked_finding {
    BLOCKED_ON_PATH,
    BLOCKED_SOMEWHERE, // it may not be looked at, or cannot be unwound to its root
    BLOCKED_NO_MORE,
};

// The path holds only if the thread turns out not to have run before this returned.
enum blocked_finding blocked_take_backtrace(struct backtrace *path, const struct task *task);

#endif
