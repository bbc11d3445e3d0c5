#include "analyzer/model/metric.h"

#include "analyzer/base/memory.h"
#include "nearest_name.h"

#define BY_HEAP "record with cprof run --heap", .probe = PROBE_HEAP
#define BY_LOCKS "record with cprof run --locks", .probe = PROBE_LOCKS, .is_noisy = true
#define EVENT(event, name, its_title, summary)                                                     \
    [METRIC_OF_EVENT(TRACE_EVENT_##event)] = {name,                                                \
                                              UNIT_COUNT,                                          \
                                              summary,                                             \
                                              "record with cprof run --event " name,               \
                                              PROBE_EVENTS << TRACE_EVENT_##event,                 \
                                              .is_noisy = true,                                    \
                                              .title = its_title}

// Reports list them in this order, so a new one goes last.
const struct metric known_metrics[] = {
    [METRIC_TIME] = {"time", UNIT_NANOSECONDS,
                     "elapsed time, cpu and wait together; CPU time if it was sampled",
                     "record with CPROF_TIME=cycles or samples", .is_noisy = true,
                     .title = "Elapsed time"},
    [METRIC_CALLS] = {"calls", UNIT_COUNT, "calls entered", .advice = "", .title = "Calls"},
    [METRIC_EVENTS] = {"events", UNIT_COUNT, "the first event that --event or CPROF_EVENT named",
                       "record with CPROF_TIME=samples and CPROF_EVENT", .is_noisy = true},
    {"alloc_count", UNIT_COUNT, "blocks allocated", BY_HEAP, .title = "Allocations"},
    {"alloc_bytes", UNIT_BYTES, "bytes allocated", BY_HEAP, .title = "Bytes allocated"},
    {"peak_bytes", UNIT_BYTES, "bytes held when the process's heap was largest", BY_HEAP,
     .is_level = true, .is_of_whole_run = true, .title = "Bytes at the peak"},
    {"live_bytes", UNIT_BYTES, "bytes not freed by the end", BY_HEAP, .is_level = true,
     .title = "Bytes not freed"},
    {"lost_bytes", UNIT_BYTES, "bytes that no pointer led to at exit",
     "record with cprof run --heap, and let the program reach a normal exit", PROBE_LEAKS,
     .is_of_whole_run = true, .title = "Bytes leaked"},
    {"lock_waits", UNIT_COUNT, "waits for a lock that was taken", BY_LOCKS, .title = "Lock waits"},
    {"lock_wait_ns", UNIT_NANOSECONDS, "time spent waiting for locks", BY_LOCKS,
     .title = "Lock wait time"},
    {"condition_waits", UNIT_COUNT, "waits on a condition variable", BY_LOCKS,
     .title = "Condition waits"},
    {"condition_wait_ns", UNIT_NANOSECONDS, "time spent waiting on condition variables", BY_LOCKS,
     .title = "Condition wait time"},
    {"throws", UNIT_COUNT, "C++ exceptions thrown", "record with cprof run --locks",
     .probe = PROBE_THROWS, .title = "Exceptions thrown"},
    [METRIC_CPU] =
        {"cpu", UNIT_NANOSECONDS, "time on a processor",
         "record every process with this version of cprof and CPROF_TIME=cycles or samples",
         .is_noisy = true, .title = "CPU time"},
    [METRIC_WAIT] = {"wait", UNIT_NANOSECONDS, "time blocked, or waiting for a processor",
                     "record every process with this version of cprof and CPROF_TIME=cycles",
                     .is_noisy = true, .title = "Waiting time"},
    EVENT(PAGE_FAULTS, "page_faults", "Page faults", "page faults"),
    EVENT(MINOR_FAULTS, "minor_faults", "Minor faults", "page faults that needed no disk"),
    EVENT(MAJOR_FAULTS, "major_faults", "Major faults", "page faults that waited for a disk"),
    EVENT(CONTEXT_SWITCHES, "context_switches", "Context switches",
          "times that a thread blocked or was preempted"),
    EVENT(CPU_MIGRATIONS, "cpu_migrations", "CPU migrations",
          "moves of a thread to another processor"),
    EVENT(CYCLES, "cycles", "Cycles", "processor cycles"),
    EVENT(INSTRUCTIONS, "instructions", "Instructions", "instructions completed"),
    EVENT(CACHE_REFERENCES, "cache_references", "Cache references",
          "accesses to the cache, usually the last level"),
    EVENT(CACHE_MISSES, "cache_misses", "Cache misses", "those of them that missed"),
    EVENT(BRANCHES, "branches", "Branches", "branch instructions completed"),
    EVENT(BRANCH_MISSES, "branch_misses", "Branch misses", "branches that were mispredicted"),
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
    return typed_after_name(text, name) == text + size;
}

const char *known_metric_nearest(const char *text, size_t size)
{
    struct nearest_name nearest = nearest_name_to_part(text, size);

    for (uint32_t metric = 0; metric < known_metric_count; metric++)
        nearest_name_consider(&nearest, known_metric_label(metric));
    return nearest.name;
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
