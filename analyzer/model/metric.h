// The kinds of value that a profile can hold for a call path.
#ifndef CPROF_MODEL_METRIC_H
#define CPROF_MODEL_METRIC_H

#include "analyzer/base/amount.h"
#include "analyzer/base/units.h"

#include <stdbool.h>

// What a process measured beside calls. Packs store these numbers.
enum probe {
    PROBE_HEAP = 1 << 1,
    PROBE_LEAKS = 1 << 2,
    PROBE_LOCKS = 1 << 3,
    PROBE_THROWS = 1 << 4,
    PROBE_CPU = 1 << 5, // its CPU time is told from its waiting
};

// A new kind of value needs a name here and a row in `metrics`. Values are never negative, and
// leave out callees.
enum metric {
    METRIC_TIME,
    METRIC_CALLS,
    METRIC_EVENTS,
    METRIC_ALLOC_COUNT,
    METRIC_ALLOC_BYTES,
    METRIC_PEAK_BYTES,
    METRIC_LIVE_BYTES,
    METRIC_LOST_BYTES,
    METRIC_LOCK_WAITS,
    METRIC_LOCK_WAIT_NS,
    METRIC_CONDITION_WAITS,
    METRIC_CONDITION_WAIT_NS,
    METRIC_THROWS,
    METRIC_CPU,
    METRIC_WAIT,
    METRIC_COUNT,
};

struct metric_kind {
    const char *name; // for --metric; never changes
    const char *unit; // "nanoseconds", "bytes" or "count"
    const char *summary;
    struct readable (*readable)(int64_t value);
    enum probe probe; // that measures it, or 0
    bool is_noisy;    // differs between two runs that do the same work
};

extern const struct metric_kind metrics[METRIC_COUNT];

// Time, or one of its two parts.
static inline bool metric_is_time(enum metric metric)
{
    return metric == METRIC_TIME || metric == METRIC_CPU || metric == METRIC_WAIT;
}

// Whether it holds the time of running code, and so the doubt of the overhead removed.
static inline bool metric_holds_cpu(enum metric metric)
{
    return metric == METRIC_TIME || metric == METRIC_CPU;
}

// The metric that its hits are kept in. Sampled time is CPU time, and is kept once.
static inline enum metric metric_of_hits(enum metric metric)
{
    return metric == METRIC_CPU ? METRIC_TIME : metric;
}

// METRIC_COUNT if there is none.
enum metric metric_named(const char *name);

// How to get a metric that a profile lacks: "record with cprof run --heap".
const char *metric_advice(enum metric metric);

// Too large to keep for each path.
struct amounts {
    int64_t values[METRIC_COUNT];
};

static inline void add_each_metric(int64_t *totals, const int64_t *addends)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        amount_add(&totals[metric], addends[metric]);
}

#endif
