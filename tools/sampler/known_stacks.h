// Finds the path of an event's sample that has no stack.
//
// Each page fault or context switch is sampled twice: with a stack, which is large and may find no
// room; and with registers alone, which is counted. The twins come in either order. One whose twin
// was lost takes the latest path that had its instruction and its stack pointer, or else is
// cut. A ring holds about 128 samples with stacks, and some thousands without.
#ifndef CPROF_SAMPLER_KNOWN_STACKS_H
#define CPROF_SAMPLER_KNOWN_STACKS_H

#include "tools/sampler/thread_events.h"

// Gives the path of a stack of the thread's; 0 if the profiler itself was running.
typedef uint32_t stack_unwinder(void *context, const struct perf_stack *stack);

// For the samples of one thread, which it adds to `thread`. The caller frees it.
struct known_stacks *known_stacks_new(struct written_thread *thread, stack_unwinder *unwind,
                                      void *context);

// A RECORD_SAMPLE or a RECORD_TWIN.
void known_stacks_add(struct known_stacks *known, const struct perf_record *record);

// Waits no longer for a twin. `known` may be NULL.
void known_stacks_settle(struct known_stacks *known);

#endif
