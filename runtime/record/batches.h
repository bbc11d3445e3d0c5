// A thread's records in the trace file, handed out from segments that grow with the thread.
//
// Only the owning thread calls, with signals blocked; once it is gone, any one thread may.
#ifndef CPROF_RECORD_BATCHES_H
#define CPROF_RECORD_BATCHES_H

#include "runtime/hot/hot.h"
#include "runtime/os/memory.h"

#define NO_CALLS ((struct trace_counters){.min = INT64_MAX, .max = INT64_MIN})

struct batches {
    struct arena *arena;
    struct trace_thread *thread;
    struct trace_records **segments; // in order of their ids
    uint32_t count, capacity;
};

// Publishes a record for `node`, and sets its id and counters. False if there is no room.
bool batches_add(struct batches *batches, struct node *node);

// Notes that this much of the `self` of a record, or of the dropped calls, was waiting.
void batches_add_waiting(struct batches *batches, uint32_t id, uint64_t ticks);

// Continues `hash` over the records.
uint64_t batches_hash(const struct batches *batches, uint64_t hash);

#endif
