// One ring of perf records for each processor, read as one series in order of time. Each event has
// rings of its own, so that a flood of its samples costs no other record.
#ifndef CPROF_SAMPLER_RINGS_H
#define CPROF_SAMPLER_RINGS_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "tools/sampler/event_weights.h"

#include <poll.h>

struct ring {
    struct perf_ring records;
    int processor;
    int descriptor;                 // of the event that has the ring
    struct writers writers;         // the events that write to it, and have not been seen to end
    const struct perf_event *event; // or NULL
    struct perf_following following;
    struct event_weights weights;
    uint64_t next_time;
    uint64_t full_at; // where its records may break off, as it had no room for more; or 0
};

struct rings {
    struct perf_following following;
    ARRAY(struct ring) all;
    ARRAY(struct pollfd) polled; // the caller's descriptor, then one for each ring
    bool have_ended;             // no thread is left to write to them

    // A thread that starts while others are being added may be followed twice: by events that it
    // inherits, and by its own. On each processor, those that write first are heeded.
    struct map added_threads; // by the id of each event: the tid that it was opened for
    struct map heeded;        // one of those tids, by a running thread's and its ring
};

// Follows a thread, at once or from its next exec on. Returns 0 or a negative error: -ENOMEM if too
// little memory may be locked.
int rings_open(struct rings *rings, uint32_t tid, uint64_t hz, struct event_list events,
               bool is_at_once);

// Follows one more, at once. Returns 0 or a negative error.
int rings_add(struct rings *rings, uint32_t tid);

// For how long the threads have run, and for how much of that a hardware event had a counter.
struct perf_times rings_read_turns(const struct rings *rings, const struct perf_event *event);

void rings_close(struct rings *rings);

// Sleeps until a ring needs reading, all has ended, or `descriptor` is readable, which it returns.
bool rings_wait(struct rings *rings, int descriptor, uint64_t timeout_ns);

// `is_after_gap`: a ring was full before this record, so others may be missing.
typedef void record_visitor(void *context, const struct perf_record *record, bool is_after_gap);

// Visits the records up to `time`, which has passed. Returns the moment from which some may be
// missing, or 0.
uint64_t rings_read(struct rings *rings, uint64_t time, record_visitor *visit, void *context);

#endif
