#include "analyzer/model/metric.h"

#include "analyzer/base/memory.h"

#define BY_HEAP "record with cprof run --heap", .probe = PROBE_HEAP
#define BY_LOCKS "record with cprof run --locks", .probe = PROBE_LOCKS, .is_noisy = true

// Reports list them in this order, so a new one goes last.
const struct metric known_metrics[] = {
    [METRIC_TIME] = {"time", UNIT_NANOSECONDS,
                     "elapsed time, cpu and wait together; CPU time if it was sampled",
                     "record with CPROF_TIME=cycles or samples", .is_noisy = true},
    [METRIC_CALLS] = {"calls", UNIT_COUNT, "calls entered", .advice = ""},
    [METRIC_EVENTS] = {"events", UNIT_COUNT, "the event that CPROF_EVENT named",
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
};

const size_t known_metric_count = COUNT_OF(known_metrics);

_Static_assert(COUNT_OF(known_metrics) <= MOST_METRICS, "raise MOST_METRICS");

struct readable readable_in(enum unit unit, int64_t value)
{
    return unit == UNIT_NANOSECONDS ? readable_duration(value)
           : unit == UNIT_BYTES     ? readable_bytes(value)
                                    : readable_count(value);
}
