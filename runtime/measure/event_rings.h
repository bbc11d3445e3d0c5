// A thread's perf rings, and the rows in which its events are counted.
//
// Each event has a ring of its own, and one for each PMU of a hybrid processor: only a mapping
// keeps an event open without a descriptor, and the kernel lets no two events map one ring. The
// rules of sampler.h apply.
#ifndef CPROF_MEASURE_EVENT_RINGS_H
#define CPROF_MEASURE_EVENT_RINGS_H

#include "runtime/os/perf_events.h"
#include "runtime/record/rows.h"

// Where a weight is added. Either may be NULL.
struct account {
    struct trace_counters *counters;
    struct trace_event_values *values;
};

struct event_ring {
    struct perf_ring records;
    const struct perf_event *event; // NULL for CPU time
    unsigned pmu;
    bool is_first;                     // its event is the one that the records' `self` counts
    struct trace_event_totals *totals; // NULL for CPU time
    uint64_t last_weight;
    char *spill;               // see perf_ring_read
    uint32_t wanted_copy;      // of the stack, in each sample
    uint32_t taken, lacking;   // samples since the copy last grew; those of them that needed more
    bool is_deepest;           // it cannot grow any more
    struct account overflowed; // what was running when it last filled up
    uint64_t enabled_ns, running_ns; // of its event on all PMUs; noted in the first of their rings
};

struct event_rings {
    struct arena arena;
    struct records *records;
    struct rows *rows;
    struct event_ring *rings;
    unsigned count;
};

#define EVENT_RINGS_EACH(ring, all)                                                                \
    for (struct event_ring *ring = (all)->rings; (ring) < (all)->rings + (all)->count; (ring)++)

// Lets the hooks pass without a look at any ring.
void event_rings_watch_nothing(void);

// Opens what the settings ask for, and has the hooks watch it. Returns whether CPU time has a ring.
bool event_rings_open(struct event_rings *all, struct records *records, struct rows *rows);

// Once a ring is empty: has its samples copy as much of the stack as is wanted, if they can.
void event_rings_deepen(struct event_rings *all, struct event_ring *ring);

// Before a ring is read: notes for how long its event has had a counter.
void event_rings_note_turns(struct event_rings *all, const struct event_ring *ring);

// A sample's weight, with what its event missed while it had no counter.
uint64_t event_rings_scale(struct event_rings *all, const struct event_ring *ring, uint64_t weight);

// Where the ring's samples at `node` count. It may add to the thread's map.
struct account event_rings_account(struct event_rings *all, const struct event_ring *ring,
                                   struct node *node);

void account_add(struct account account, uint64_t weight, uint64_t samples);

// After all have been read: lets the hooks pass until there is more.
void event_rings_note_read(const struct event_rings *all);

// At the thread's end, when it has run for `cpu_ns`: notes what the rings never told.
void event_rings_finish(struct event_rings *all, uint64_t cpu_ns);

void event_rings_close(struct event_rings *all);

#endif
