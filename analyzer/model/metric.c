#include "analyzer/model/metric.h"

#include <string.h>

const struct metric_kind metrics[METRIC_COUNT] = {
    [METRIC_TIME] = {"time", "nanoseconds",
                     "elapsed time, cpu and wait together; CPU time if it was sampled",
                     readable_duration, .is_noisy = true},
    [METRIC_CALLS] = {"calls", "count", "calls entered", readable_count, .is_noisy = false},
    [METRIC_EVENTS] = {"events", "count", "the event that CPROF_EVENT named", readable_count,
                       .is_noisy = true},
    [METRIC_ALLOC_COUNT] = {"alloc_count", "count", "blocks allocated", readable_count,
                            .probe = PROBE_HEAP},
    [METRIC_ALLOC_BYTES] = {"alloc_bytes", "bytes", "bytes allocated", readable_bytes,
                            .probe = PROBE_HEAP},
    [METRIC_PEAK_BYTES] = {"peak_bytes", "bytes", "bytes held when the process's heap was largest",
                           readable_bytes, .probe = PROBE_HEAP},
    [METRIC_LIVE_BYTES] = {"live_bytes", "bytes", "bytes not freed by the end", readable_bytes,
                           .probe = PROBE_HEAP},
    [METRIC_LOST_BYTES] = {"lost_bytes", "bytes", "bytes that no pointer led to at exit",
                           readable_bytes, .probe = PROBE_LEAKS},
    [METRIC_LOCK_WAITS] = {"lock_waits", "count", "waits for a lock that was taken", readable_count,
                           .probe = PROBE_LOCKS, .is_noisy = true},
    [METRIC_LOCK_WAIT_NS] = {"lock_wait_ns", "nanoseconds", "time spent waiting for locks",
                             readable_duration, .probe = PROBE_LOCKS, .is_noisy = true},
    [METRIC_CONDITION_WAITS] = {"condition_waits", "count", "waits on a condition variable",
                                readable_count, .probe = PROBE_LOCKS, .is_noisy = true},
    [METRIC_CONDITION_WAIT_NS] = {"condition_wait_ns", "nanoseconds",
                                  "time spent waiting on condition variables", readable_duration,
                                  .probe = PROBE_LOCKS, .is_noisy = true},
    [METRIC_THROWS] = {"throws", "count", "C++ exceptions thrown", readable_count,
                       .probe = PROBE_THROWS},
    [METRIC_CPU] = {"cpu", "nanoseconds", "time on a processor", readable_duration,
                    .is_noisy = true},
    [METRIC_WAIT] = {"wait", "nanoseconds", "time blocked, or waiting for a processor",
                     readable_duration, .is_noisy = true},
};

enum metric metric_named(const char *name)
{
    enum metric metric = 0;

    while (metric < METRIC_COUNT && strcmp(metrics[metric].name, name) != 0)
        metric++;
    return metric;
}

const char *metric_advice(enum metric metric)
{
    switch (metrics[metric].probe) {
    case PROBE_HEAP:
        return "record with cprof run --heap";
    case PROBE_LEAKS:
        return "record with cprof run --heap, and let the program reach a normal exit";
    case PROBE_LOCKS:
    case PROBE_THROWS:
        return "record with cprof run --locks";
    case PROBE_CPU:
        break;
    }
    if (metric == METRIC_CPU)
        return "record every process with this version of cprof and CPROF_TIME=cycles or samples";
    if (metric == METRIC_WAIT)
        return "record every process with this version of cprof and CPROF_TIME=cycles";
    return metric == METRIC_EVENTS ? "record with CPROF_TIME=samples and CPROF_EVENT"
                                   : "record with CPROF_TIME=cycles or samples";
}
