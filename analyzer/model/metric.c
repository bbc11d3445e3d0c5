#include "analyzer/model/metric.h"

#include "analyzer/base/memory.h"

#define BY_HEAP "record with cprof run --heap", .probe = PROBE_HEAP
#define BY_LOCKS "record with cprof run --locks", .probe = PROBE_LOCKS, .is_noisy = true
#define EVENT(event, name, summary)                                                                \
    [METRIC_OF_EVENT(TRACE_EVENT_##event)] = {name,                                                \
                                              UNIT_COUNT,                                          \
                                              summary,                                             \
                                              "record with cprof run --event " name,               \
                                              PROBE_EVENTS << TRACE_EVENT_##event,                 \
                                              .is_noisy = true}

// Reports list them in this order, so a new one goes last.
const struct metric known_metrics[] = {
    [METRIC_TIME] = {"time", UNIT_NANOSECONDS,
                     "elapsed time, cpu and wait together; CPU time if it was sampled",
                     "record with CPROF_TIME=cycles or samples", .is_noisy = true},
    [METRIC_CALLS] = {"calls", UNIT_COUNT, "calls entered", .advice = ""},
    [METRIC_EVENTS] = {"events", UNIT_COUNT, "the first event that --event or CPROF_EVENT named",
                       "record with CPROF_TIME=samples and CPROF_EVENT", .is_noisy = true},
    {"alloc_count", UNIT_COUNT, "blocks allocated", BY_HEAP},
    {"alloc_bytes", UNIT_BYTES, "bytes allocated", BY_HEAP},
    {"peak_bytes", UNIT_BYTES, "bytes held when the process's heap was largest", BY_HEAP,
     .is_level = true, .is_of_whole_run = true},
    {"live_bytes", UNIT_BYTES, "bytes not freed by the end", BY_HEAP, .is_level = true},
    {"lost_bytes", UNIT_BYTES, "bytes that no pointer led to at exit",
     "record with cprof run --heap, and let the program reach a normal exit", PROBE_LEAKS,
     .is_of_whole_run = true},
    {"lock_waits", UNIT_COUNT, "waits for a lock that was taken", BY_LOCKS},
    {"lock_wait_ns", UNIT_NANOSECONDS, "time spent waiting for locks", BY_LOCKS},
    {"condition_waits", UNIT_COUNT, "waits on a condition variable", BY_LOCKS},
    {"condition_wait_ns", UNIT_NANOSECONDS, "time spent waiting on condition variables", BY_LOCKS},
    {"throws", UNIT_COUNT, "C++ exceptions thrown", "record with cprof run --locks",
     .probe = PROBE_THROWS},
    [METRIC_CPU] =
        {"cpu", UNIT_NANOSECONDS, "time on a processor",
         "record every process with this version of cprof and CPROF_TIME=cycles or samples",
         .is_noisy = true},
    [METRIC_WAIT] = {"wait", UNIT_NANOSECONDS, "time blocked, or waiting for a processor",
                     "record every process with this version of cprof and CPROF_TIME=cycles",
                     .is_noisy = true},
    EVENT(PAGE_FAULTS, "page_faults", "page faults"),
    EVENT(MINOR_FAULTS, "minor_faults", "page faults that needed no disk"),
    EVENT(MAJOR_FAULTS, "major_faults", "page faults that waited for a disk"),
    EVENT(CONTEXT_SWITCHES, "context_switches", "times that a thread blocked or was preempted"),
    EVENT(CPU_MIGRATIONS, "cpu_migrations", "moves of a thread to another processor"),
    EVENT(CYCLES, "cycles", "processor cycles"),
    EVENT(INSTRUCTIONS, "instructions", "instructions completed"),
    EVENT(CACHE_REFERENCES, "cache_references", "accesses to the cache, usually the last level"),
    EVENT(CACHE_MISSES, "cache_misses", "those of them that missed"),
    EVENT(BRANCHES, "branches", "branch instructions completed"),
    EVENT(BRANCH_MISSES, "branch_misses", "branches that were mispredicted"),
};

const size_t known_metric_count = COUNT_OF(known_metrics);

_Static_assert(COUNT_OF(known_metrics) <= MOST_METRICS, "raise MOST_METRICS");

const char *known_metric_label(uint32_t metric)
{
    return event_of_metric(metric) ? trace_event_name(event_of_metric(metric), false)
                                   : known_metrics[metric].name;
}

static bool spells(const char *text, size_t size, const char *name)
{
    return trace_after_name(text, name) == text + size;
}

uint32_t known_metric_named(const char *text, size_t size)
{
    for (uint32_t event = 0; event < TRACE_EVENT_LIMIT; event++) {
        if (spells(text, size, trace_event_name(event, false)) ||
            spells(text, size, trace_event_name(event, true)))
            return event == TRACE_EVENT_CPU_TIME ? METRIC_CPU : metric_of_event(event);
    }

    uint32_t metric = 0;

    while (metric < known_metric_count && !spells(text, size, known_metrics[metric].name))
        metric++;
    return metric;
}

struct readable readable_in(enum unit unit, int64_t value)
{
    return unit == UNIT_NANOSECONDS ? readable_duration(value)
           : unit == UNIT_BYTES     ? readable_bytes(value)
                                    : readable_count(value);
}
