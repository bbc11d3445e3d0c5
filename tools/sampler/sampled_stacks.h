// From a sample's registers and copy of the stack, to places that a recording can keep.
#ifndef CPROF_SAMPLER_SAMPLED_STACKS_H
#define CPROF_SAMPLER_SAMPLED_STACKS_H

#include "runtime/code/backtrace.h"
#include "tools/sampler/tasks.h"

// One for each binary that a recording's records name. All zeros is empty.
struct recorded_modules {
    ARRAY(struct mapped_module *) all;
};

// The recording's own module for one of its process's.
struct module *recorded_module(struct recorded_modules *modules, struct module *module);

// The processes that share a recording have their binaries at different addresses. This moves a
// path's places to the recording's.
void recorded_modules_rebase(struct recorded_modules *modules, struct backtrace *path);

void recorded_modules_free(struct recorded_modules *modules);

// Goes on into the kernel, if its functions may be seen. False if the profiler itself was running.
// The process is helped to give copies of up to `largest_copy` bytes.
bool sampled_stack_unwind(struct backtrace *path, struct task *task, const struct perf_stack *stack,
                          size_t largest_copy);

#endif
