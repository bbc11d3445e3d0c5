// A profile's headline figures.
#ifndef CPROF_VIEWS_SUMMARY_H
#define CPROF_VIEWS_SUMMARY_H

#include "analyzer/model/profile.h"

struct summary {
    const char *command; // the first process's
    const char *clock;   // "mixed" if the processes' differ
    int64_t wall_ns;     // during which at least one process ran
    int64_t cpu_ns;
    int64_t total_ns; // the sum of all self times
    int64_t overhead_ns;
    int64_t calls;
    int64_t dropped_calls;
};

// The profile has at least one process.
struct summary summarize(const struct profile *profile);

struct thread_totals {
    int64_t values[METRIC_COUNT];
};

// An item for each of the profile's threads. The caller frees the result.
struct thread_totals *total_by_thread(const struct profile *profile);

#endif
