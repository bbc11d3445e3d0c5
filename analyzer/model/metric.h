// Metrics: the kinds of value that a profile holds for a call path. Values are never negative, and
// leave out callees. A metric is named by its index in the profile's table of them.
#ifndef CPROF_MODEL_METRIC_H
#define CPROF_MODEL_METRIC_H

#include "analyzer/base/amount.h"
#include "analyzer/base/units.h"
#include "trace_events.h"

#include <stdbool.h>
#include <stddef.h>

// What a process measured beside calls. Packs store these numbers.
enum probe {
    PROBE_HEAP = 1 << 1,
    PROBE_LEAKS = 1 << 2,
    PROBE_LOCKS = 1 << 3,
    PROBE_THROWS = 1 << 4,
    PROBE_CPU = 1 << 5,     // its CPU time is told from its waiting
    PROBE_EVENTS = 1 << 15, // never set: shifted by an enum trace_event, it stands for that event
};

enum unit { UNIT_COUNT, UNIT_NANOSECONDS, UNIT_BYTES };

enum { MOST_METRICS = 32, LONGEST_METRIC_NAME = 24 };

struct metric {
    const char *name; // for --metric: lower-case letters, digits and "_". It never changes
    enum unit unit;
    const char *summary;
    const char *advice;   // how to get it: "record with cprof run --heap"
    uint32_t probe;       // of enum probe: the processes with that one have it. 0 for those below
    bool is_noisy;        // differs between two runs that do the same work
    bool is_level;        // can fall as well as rise while a program runs
    bool is_of_whole_run; // not known for a span of it
    const char *title;    // for a menu: "Bytes allocated". NULL for one that only a pack knows
};

// Every profile's table starts with these, so they have the same index in all. A pack may add more.
extern const struct metric known_metrics[];
extern const size_t known_metric_count;

// Those that the model itself computes with. All others are found by name.
enum { METRIC_TIME, METRIC_CALLS, METRIC_EVENTS, METRIC_CPU = 13, METRIC_WAIT };

// Each event has a metric under its own name. METRIC_EVENTS repeats a process's first.
#define METRIC_OF_EVENT(event) (METRIC_WAIT + (event))

static inline uint32_t metric_of_event(uint64_t event)
{
    return METRIC_OF_EVENT((uint32_t)event);
}

// 0 for any other metric.
static inline enum trace_event event_of_metric(uint32_t metric)
{
    return metric > METRIC_WAIT && metric < METRIC_OF_EVENT(TRACE_EVENT_LIMIT)
               ? metric - METRIC_WAIT
               : 0;
}

static inline bool metric_is_event(uint32_t metric)
{
    return metric == METRIC_EVENTS || event_of_metric(metric) != 0;
}

// For people: its name, or an event's as perf spells it. Of `known_metrics`.
const char *known_metric_label(uint32_t metric);

// The known metric that people mean by these `size` bytes, whatever their case and hyphens; or
// `known_metric_count`.
uint32_t known_metric_named(const char *text, size_t size);

// The name of the known metric that they may be a misspelling of, or NULL.
const char *known_metric_nearest(const char *text, size_t size);

// Time, or one of its two parts.
static inline bool metric_is_time(uint32_t metric)
{
    return metric == METRIC_TIME || metric == METRIC_CPU || metric == METRIC_WAIT;
}

// Whether it holds the time of running code, and so the doubt of the overhead removed.
static inline bool metric_holds_cpu(uint32_t metric)
{
    return metric == METRIC_TIME || metric == METRIC_CPU;
}

// The metric that its hits are kept in. Sampled time is CPU time, and is kept once.
static inline uint32_t metric_of_hits(uint32_t metric)
{
    return metric == METRIC_CPU ? METRIC_TIME : metric;
}

struct readable readable_in(enum unit unit, int64_t value);

// Too large to keep for each path.
struct amounts {
    int64_t values[MOST_METRICS];
};

#endif
