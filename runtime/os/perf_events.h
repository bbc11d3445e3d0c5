// The kernel's perf events, which it writes to a ring in shared memory. Those that are opened here
// sample the calling thread.
//
// A ring needs no descriptor and sends no signal. A forked child does not inherit it.
#ifndef CPROF_OS_PERF_EVENTS_H
#define CPROF_OS_PERF_EVENTS_H

#include <stddef.h>

#include "runtime/os/arch.h"
#include "runtime/os/event_kinds.h"

// How much of the stack a sample copies. A record has at most 64 KiB.
enum { LEAST_STACK_COPY = 384, MOST_STACK_COPY = 63 << 10 };

struct perf_times {
    uint64_t enabled_ns, running_ns;
};

struct perf_ring {
    struct perf_event_mmap_page *control; // NULL if it is closed
    size_t size;                          // of the data, which starts a page later
    uint64_t read;
    uint32_t stack_size;      // that each sample copies
    bool holds_record;        // at `read`, for the sample that was last given out
    struct perf_times before; // of the events that it had earlier
    bool sees_kernel;
    bool has_switch_records; // in place of samples
    uint64_t throttled_at;   // or 0
    uint64_t throttled_ns;   // for how long the kernel has stopped the event, as too frequent
};

struct perf_sample {
    uint64_t lost; // if not 0, this is no sample: so many did not fit in the ring
    uint64_t weight;
    bool has_place;             // a switch record has none of what follows
    struct registers registers; // in the program, even if the kernel was running for it
    uint64_t stack_size;
    const char *stack; // until the ring is next read
};

// Whether CPU time can be sampled, if `event` is NULL.
bool perf_event_is_available(const struct perf_event *event);

// Takes the events that cannot be counted out of the list, each with its reason and the way out.
typedef void event_refusal(const struct perf_event *event, const char *reason);
void event_list_keep_available(struct event_list *list, event_refusal *refuse);

// A NULL event is CPU time, in nanoseconds. The thread's memory for rings is shared among `rings`.
bool perf_ring_open(struct perf_ring *ring, const struct perf_event *event, unsigned pmu,
                    uint64_t hz, unsigned rings);

// Opens the event of an empty ring anew, so that its samples copy more of the stack; and at a lower
// rate, if the ring would not hold those of one tick. The ring keeps its address, which a hook that
// was interrupted may be about to read. `stack_size` is at most perf_ring_largest_copy.
bool perf_ring_deepen(struct perf_ring *ring, const struct perf_event *event, unsigned pmu,
                      uint64_t hz, uint32_t stack_size);
uint32_t perf_ring_largest_copy(const struct perf_ring *ring);

// The kernel tells what did not fit in a ring only with the next record. This causes one, if the
// event is of a kind that a thread can cause.
void perf_event_provoke(const struct perf_event *event);

void perf_ring_close(struct perf_ring *ring);

// In a forked child: puts an empty page where the ring was.
void perf_ring_replace(const struct perf_ring *ring);

// Differs from `ring->read` while there is something to read.
const volatile uint64_t *perf_ring_written(const struct perf_ring *ring);

// As of the event's last overflow, or the last time that it got or lost a counter.
struct perf_times perf_ring_times(const struct perf_ring *ring);

bool perf_ring_is_full(const struct perf_ring *ring);

// `spill` has room for one copy of the stack, in case that wraps around the ring's end. Call until
// it returns false.
bool perf_ring_read(struct perf_ring *ring, struct perf_sample *sample, char *spill);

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
