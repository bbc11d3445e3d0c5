// Turns a sample into a call path: walks the whole stack, leaves out the profiler's own frames, and
// folds recursion. Both of light mode's samplers use it.
//
// A folded path holds the same set of functions as the stack did, ends at the same instruction, and
// has only calls that were on the stack. This allocates nothing and keeps no state.
#ifndef CPROF_CODE_BACKTRACE_H
#define CPROF_CODE_BACKTRACE_H

#include "runtime/code/named_frames.h"

// A path that is longer, even when folded, loses its outer end.
enum { MOST_PLACES = 500 };

struct place {
    uintptr_t address;  // inside the call that led further in, or the instruction that was running
    uintptr_t function; // where it starts; `address` if that is not known
    struct module *module;
    // TRACE_RECORD_SIGNAL; on the first place, TRACE_RECORD_CUT. With TRACE_RECORD_NAMED, both
    // addresses are the id of a name.
    uint16_t flags;
    uint16_t distinct; // functions on the path up to here
};

struct backtrace {
    size_t count;
    struct place places[MOST_PLACES]; // the outermost first
};

// `walker` is at the sampled instruction. Returns false if the profiler itself was running there;
// otherwise there is at least one place.
bool backtrace_take(struct backtrace *path, struct walker *walker);

// The same, with the stack's named frames in their places.
bool backtrace_take_named(struct backtrace *path, struct walker *walker, struct named_frames open);

// Only the frame that holds `sp`, whose place gives the line of its call, and those below it.
// Returns false if any of them is the profiler's.
bool backtrace_take_below(struct backtrace *path, struct walker *walker, uintptr_t sp);

// Most of a long run's records would be instructions that were seen once. So a new leaf also stands
// in for the next `stride` - 1 samples of its function and path whose instructions are new. Those
// are drawn from the same population, so only the noise of each line's time grows: by no more than
// 0.5% of the process's `samples` so far.
static inline uint8_t backtrace_stride(uint64_t samples)
{
    enum { SAMPLES_FOR_EACH_STRIDE = 200, LONGEST_STRIDE = 64 };
    uint64_t stride = 1 + samples / SAMPLES_FOR_EACH_STRIDE;

    return stride < LONGEST_STRIDE ? (uint8_t)stride : LONGEST_STRIDE;
}

// Reads the sampled program's memory. False if it cannot.
typedef bool memory_reader(const void *context, uintptr_t address, void *bytes, size_t size);

// For a sample at `pc` in one of light mode's stubs: where it belongs. A sample lands on the oldest
// instruction that has not finished. While a stub's increment waits for its loads, the processor
// runs on into the callee, whose work would be lost with the sample. So one at the stub's jump goes
// to where that leads. Any other stays where it is, and is overhead.
uintptr_t backtrace_leave_stub(uintptr_t pc, memory_reader *read, const void *context);

#endif
