// A profile's headline figures, and its sums by thread and by path.
#ifndef CPROF_VIEWS_SUMMARY_H
#define CPROF_VIEWS_SUMMARY_H

#include "analyzer/model/profile.h"

struct summary {
    const char *command;                           // the first process's
    const char *timing;                            // "cycles", "light" and so on, or "mixed"
    const char *event;                             // or NULL
    const char *clock;                             // "mixed" if the processes' differ
    int64_t wall_ns, cpu_ns;                       // outside pauses, overhead included
    int64_t total_ns, total_cpu_ns, total_wait_ns; // the sums of all self values
    int64_t preempted_ns;
    int64_t overhead_ns;
    int64_t outside_cpu_ns; // of `cpu_ns`: in no hooked call, where calls were clocked
    int64_t total_events;
    int64_t processes;
    int64_t calls;
    int64_t partial_calls;  // of those, the calls of functions that are `is_uncounted`
    int64_t recorded_calls; // by these threads, whatever filters leave
    int64_t dropped_calls;
    int64_t paused_ns;        // of the process that was paused the longest
    bool was_paused;          // any process or thread
    bool cpu_includes_pauses; // some thread's trace cannot tell them apart
};

// The profile has at least one process.
struct summary summarize(const struct profile *profile);

// Whether more overhead was removed than CPU time remains. Means nothing after a filter.
static inline bool times_are_rough(const struct summary *summary)
{
    return summary->overhead_ns > summary->total_ns - summary->total_wait_ns;
}

// Whether this metric is on pairs. It then has no totals: a function's is its self value.
static inline bool metric_is_of_pairs(const struct profile *profile, uint32_t metric)
{
    return metric == METRIC_CALLS && profile->pairs != NONE;
}

int64_t sum_of_metric(const struct profile *profile, uint32_t metric);

// 0 if the profile has no marker of this name.
int64_t self_of_marker(const struct profile *profile, const char *name, uint32_t metric);

// Without the time that light mode found on no stack.
int64_t sum_on_stacks(const struct profile *profile, uint32_t metric);

// The default metric; or if the profile has none of that, one that leaves something to show.
uint32_t nonempty_default_metric(const struct profile *profile);

// Of the threads whose samples are in one metric.
struct sampling_summary {
    int64_t threads, samples;
    int64_t overhead; // the weight of those in the hooks
    int64_t unseen_ns;
    double mean_weight; // of one sample; 0 if there is none
    uint32_t least_hz, greatest_hz;
    bool by_perf, by_timer, misses_kernel;
};

struct sampling_summary summarize_sampling(const struct profile *profile, uint32_t metric);

// An item for each of the profile's threads, which means nothing if it lacks subtotals. The caller
// frees the result.
struct amounts *total_by_thread(const struct profile *profile);

// By path, over all threads: without its callees, and with them. The caller frees each result.
int64_t *path_selves(const struct profile *profile, uint32_t metric);
int64_t *path_totals(const struct profile *profile, uint32_t metric);

#endif
