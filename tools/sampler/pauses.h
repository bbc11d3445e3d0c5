// Tells whether a thread was being recorded at some moment that has passed.
//
// A process logs the pauses that it makes itself. Those of `cprof ctl` show only in its state, so
// the time between two looks that differ is in doubt. Questions must come in order of time.
#ifndef CPROF_SAMPLER_PAUSES_H
#define CPROF_SAMPLER_PAUSES_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "tools/sampler/shared_trace.h"

enum verdict { IS_RECORDED, IS_PAUSED, IS_IN_DOUBT };

struct pause_span {
    uint64_t end;
    enum verdict verdict;
};

// All zeros but for `start` and `now`, which are the moment from which questions will come, is new.
struct pauses {
    uint64_t start, now;
    uint64_t recorded_ns; // in which the process was not paused, from `start` up to `now`

    uint64_t log_offset, log_read; // the first is 0 until the process has a log
    uint32_t log_size;
    uint64_t state; // the process's `pause`, as it was last seen

    // What is known, and has not been asked about yet.
    ARRAY(struct pause_span) spans;
    ARRAY(struct trace_pause_change) thread_changes;
    size_t next_span, next_thread_change;

    struct map paused_threads; // 1 by the tid of each that has paused itself
    uint64_t threads_in_doubt_until;
};

// Learns what has happened up to `time`, which has passed. With no trace, nothing has.
void pauses_look(struct pauses *pauses, const struct shared_trace *trace, uint64_t time);

// Also moves `now` on to `time`, which a look has covered.
enum verdict pauses_judge(struct pauses *pauses, uint32_t tid, uint64_t time);

// Whether the thread had paused itself, or may have, at `now`.
bool pauses_hold_thread(const struct pauses *pauses, uint32_t tid);

// Its id may be used again.
void pauses_forget_thread(struct pauses *pauses, uint32_t tid);

void pauses_free(struct pauses *pauses);

#endif
