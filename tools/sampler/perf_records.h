// The perf events that follow another process and its descendants, and the records that they write.
#ifndef CPROF_SAMPLER_PERF_RECORDS_H
#define CPROF_SAMPLER_PERF_RECORDS_H

#include "runtime/os/perf_events.h"

// How to follow a thread, and the threads and processes that it starts.
struct perf_following {
    uint32_t stack_size;      // to copy with each sample; a multiple of 8
    uint64_t period_ns;       // of CPU time
    struct event_list events; // and whether CPU time is sampled
    size_t ring_size;         // a power of two
    bool with_kernel;
    bool is_at_once; // and not from the thread's next exec on
};

enum perf_record_kind {
    RECORD_OTHER,
    RECORD_SAMPLE,
    RECORD_TWIN, // the stack of a sample that has none: see known_stacks.h
    RECORD_IS_THROTTLED,
    RECORD_RUNS,
    RECORD_BLOCKS,
    RECORD_IS_PREEMPTED,
    RECORD_MAPS,
    RECORD_EXECUTES,
    RECORD_IS_NAMED,
    RECORD_STARTS,
    RECORD_ENDS,
};

struct perf_mapping {
    uint64_t start, size, offset, inode;
    bool is_code;
    const char *name;
    uint64_t time; // at which it was made; 0 if it is known to be there now
};

struct perf_stack {
    struct registers registers;                    // all 0 if the thread had none
    uintptr_t general[ARCH_GENERAL_REGISTERS + 1]; // by their DWARF numbers, and then pc
    const char *copy;                              // from the stack pointer up
    uint64_t size;
    const uint64_t *kernel; // the addresses in the kernel, the innermost first
    size_t kernel_depth;
};

// What a thread did. Its pointers last until its ring moves on.
struct perf_record {
    enum perf_record_kind kind;
    uint32_t pid, tid;
    uint64_t time;    // by CLOCK_MONOTONIC
    uint64_t event;   // the id of the one that wrote it, or that this was inherited from
    uint32_t running; // the tid of the thread whose event that is
    const struct perf_event *counted; // by its ring; NULL for CPU time
    uint64_t weight;                  // of a sample of an event
    uint64_t unplaced;                // the part of that which stands for samples that were lost
    union {
        struct perf_stack stack;
        struct perf_mapping mapping;
        const char *name; // of a thread that executes or is named
        struct {
            uint32_t pid, tid;
        } parent; // of one that starts
    };
};

enum { LARGEST_PERF_RECORD = 1 << 16 };

// Returns a descriptor or a negative error. The descriptor is readable when a quarter of its ring
// is in use, and hangs up once all that it follows has ended. With no `event` it tells all that the
// threads do, and may sample CPU time; with one it has only that one's samples.
int perf_event_follow(const struct perf_following *following, const struct perf_event *event,
                      uint32_t tid, int processor);

// Of a descriptor, with all that have inherited its event.
struct perf_reading {
    uint64_t count, running_ns;
};

struct perf_reading perf_event_read(int descriptor);

// Where a thread and its child have the same events, the kernel swaps them at a switch between the
// two. What the thread had run of its period then ends with the child, and a server that starts a
// short thread for each request is hardly sampled. This opens an event that the thread's children
// will not have, and that does nothing. Returns its descriptor or a negative error.
int perf_event_keep_apart(uint32_t tid);

// The time of the next record; UINT64_MAX if there is none.
uint64_t perf_ring_next_time(const struct perf_ring *ring);

// How many records that one says were lost before it.
uint64_t perf_ring_next_loss(const struct perf_ring *ring);

// Decodes that record. One that wraps around the ring's end is put together in `spare`.
void perf_ring_decode(const struct perf_ring *ring, struct perf_record *record,
                      uint64_t spare[LARGEST_PERF_RECORD / sizeof(uint64_t)]);

#endif
