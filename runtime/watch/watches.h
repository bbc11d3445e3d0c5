// The functions that CPROF_WATCH names, and the room that the trace has for them.
//
// Any thread may call, with signals blocked. A watch lasts as long as the process.
#ifndef CPROF_WATCH_WATCHES_H
#define CPROF_WATCH_WATCHES_H

#include "runtime/code/modules.h"
#include "runtime/record/chunks.h"
#include "trace_watch.h"

// The quick way to an integer or a pointer that lies in a general register. All zeros is none.
struct register_value {
    uint64_t mask;
    uint16_t head;  // the bytes of its struct trace_value
    uint8_t number; // of the register
    uint8_t words;  // that it is recorded in
};

struct watch {
    struct watch *next;
    const struct module *module;
    uintptr_t start, size;
    uint16_t number;
    bool was_asked;                          // for its signature
    const struct trace_signature *signature; // or NULL
    uintptr_t entry_site;                    // that one's, as a run-time address
    unsigned argument_count;                 // this and the next: 0 without a signature
    bool has_result;
    struct register_value in_registers[TRACE_MOST_ARGUMENTS + 1];

    // The rest is of the present trace, and changes only under watches_lock.
    struct watch_in_trace {
        struct trace_watch *segment; // NULL until its first call
        int64_t least_slow;          // a call that takes longer is among the slowest
        struct chunk_span spans[TRACE_SLOW_CALLS + 1];
        struct trace_call_samples *samples[TRACE_SLOW_CALLS + 1]; // the timer's, or NULL
        struct tally *spare_tallies;
    } in_trace;
};

// For a new trace, in a forked child too.
void watches_start(void);

// Grows with each new trace.
unsigned watches_generation(void);

// Finds the module's watched functions and asks for their signatures, unless that has been done.
void watches_prepare(const struct module *module);

// The watch of the function that holds `address`, or NULL. It takes no lock.
struct watch *watches_find(uintptr_t address, const struct module *module);

void watches_lock(void);
void watches_unlock(void);

// The next three need the lock, and give NULL or false if there is no room.

// Gives it its segment.
bool watch_log(struct watch *watch);

// A segment of `size` bytes, that starts with the `head_size` of `head` and is otherwise zeroed.
// These and the private memory of the next function share one budget.
void *watches_append(const struct trace_segment *head, size_t head_size, size_t size);
void *watches_allocate(size_t size);

// Signals need not be blocked.
static inline void watch_drop_call(const struct watch *watch, enum trace_watch_drop reason)
{
    if (watch->in_trace.segment != NULL)
        __atomic_fetch_add(&watch->in_trace.segment->dropped[reason], 1, __ATOMIC_RELAXED);
}

#endif
