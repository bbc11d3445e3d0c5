// The kernel's perf events, which it writes to a ring in shared memory. Those that are opened here
// sample the calling thread.
//
// A ring needs no descriptor and sends no signal. A forked child does not inherit it.
#ifndef CPROF_OS_PERF_EVENTS_H
#define CPROF_OS_PERF_EVENTS_H

#include <linux/perf_event.h>
#include <stddef.h>

#include "runtime/os/arch.h"

#define PERF_EVENT_NAMES                                                                           \
    "page-faults, cycles, instructions, cache-references, cache-misses, branches or branch-misses"

enum { SAMPLED_STACK_SIZE = 384 };

struct perf_event {
    const char *name;
    uint32_t type, config;
};

struct perf_ring {
    struct perf_event_mmap_page *control; // NULL if it is closed
    size_t size;                          // of the data, which starts a page later
    uint64_t read;
    bool sees_kernel;
};

struct perf_sample {
    uint64_t lost; // if not 0, this is no sample: so many did not fit in the ring
    uint64_t weight;
    struct registers registers; // in the program, even if the kernel was running for it
    uint64_t stack_size;
    char stack[SAMPLED_STACK_SIZE];
};

// NULL for a name that is not one of PERF_EVENT_NAMES.
const struct perf_event *perf_event_named(const char *name);

// A NULL event is CPU time.
bool perf_event_is_available(const struct perf_event *event);

// A NULL event is CPU time, in nanoseconds.
bool perf_ring_open(struct perf_ring *ring, const struct perf_event *event, uint64_t hz);
void perf_ring_close(struct perf_ring *ring);

// In a forked child: puts an empty page where the ring was.
void perf_ring_replace(const struct perf_ring *ring);

// Differs from `ring->read` while there is something to read.
const volatile uint64_t *perf_ring_written(const struct perf_ring *ring);

bool perf_ring_is_full(const struct perf_ring *ring);
bool perf_ring_read(struct perf_ring *ring, struct perf_sample *sample);

// Gives an event a ring of `size` bytes, a power of two. It stays closed if that fails.
void perf_ring_map(struct perf_ring *ring, int descriptor, size_t size);

// The bytes that the kernel can still write.
size_t perf_ring_room(const struct perf_ring *ring);

bool perf_ring_is_empty(const struct perf_ring *ring);
struct perf_event_header perf_ring_next_header(const struct perf_ring *ring);
void perf_ring_move_on(struct perf_ring *ring);

// Reads at `*at`, and moves that on. A record is whole words, so no word wraps around the end.
uint64_t perf_ring_next_word(const struct perf_ring *ring, uint64_t *at);

#endif
