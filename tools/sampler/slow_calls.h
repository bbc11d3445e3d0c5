// Adds to a trace what was sampled inside the slowest calls of its watched functions.
//
// The process says which calls those are, as they end. Each thread's latest samples are kept until
// then, so what the trace gets does not grow with time.
#ifndef CPROF_SAMPLER_SLOW_CALLS_H
#define CPROF_SAMPLER_SLOW_CALLS_H

#include "analyzer/base/array.h"
#include "runtime/watch/recent_samples.h"
#include "tools/sampler/shared_trace.h"

struct sampled_watch {
    uint64_t offset;     // of its segment
    uint32_t admissions; // that have been looked at
    // By place among the slowest: the seal of the call that was last seen there, and the offset of
    // the segment for it, or 0.
    uint64_t seals[TRACE_SLOW_CALLS + 1];
    uint64_t samples[TRACE_SLOW_CALLS + 1];
};

// One whose samples have yet to be written.
struct due_call {
    uint32_t watch, place;
    struct trace_slow_call call;
};

// All zeros is none.
struct slow_calls {
    ARRAY(struct sampled_watch) watches;
    ARRAY(struct due_call) due;
};

void slow_calls_add_watch(struct slow_calls *calls, uint64_t offset);

// Looks for new ones in the trace.
void slow_calls_look(struct slow_calls *calls, const struct shared_trace *trace);

// Writes those that the thread `tid` had ended by `until`. `thread` is its number in the trace.
void slow_calls_write(struct slow_calls *calls, struct shared_trace *trace, uint32_t tid,
                      uint32_t thread, uint64_t until, const struct recent_samples *recent);

void slow_calls_free(struct slow_calls *calls);

// As recent_samples_add, and it allocates the items, which the caller frees.
void recent_samples_keep(struct recent_samples *recent, struct recent_item item);

#endif
