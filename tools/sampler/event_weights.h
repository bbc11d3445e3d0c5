// What each sample of an event stands for.
//
// Samples may come faster than they are read. Those that found no room are then added to the last
// that did, so that a sum is exact, and only its split is an estimate.
#ifndef CPROF_SAMPLER_EVENT_WEIGHTS_H
#define CPROF_SAMPLER_EVENT_WEIGHTS_H

#include "analyzer/base/array.h"
#include "tools/sampler/perf_records.h"

// The descriptors that write to one ring.
struct writers {
    ARRAY(int) open;
    struct perf_reading ended; // the sum over those that have been taken out
};

// Of one ring, in samples. All zeros is new.
struct event_weights {
    uint64_t told;    // that it has given, or has said that it lost
    uint64_t charged; // to the samples so far
    bool was_full;    // since it was last empty
};

struct perf_reading writers_read(const struct writers *writers);

// Takes the last one out, and leaves it open.
void writers_drop_last(struct writers *writers);

// Sets the `weight` and the `unplaced` of the ring's next record, if that is a sample.
void event_weights_weigh(struct event_weights *weights, const struct perf_ring *ring,
                         const struct writers *writers, struct perf_record *record);

#endif
