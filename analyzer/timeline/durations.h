// How long each function's calls on the timeline took, and which took longest.
#ifndef CPROF_TIMELINE_DURATIONS_H
#define CPROF_TIMELINE_DURATIONS_H

#include "analyzer/timeline/histogram.h"
#include "analyzer/timeline/wording.h"

struct timed_call {
    struct step end;
    uint32_t thread;
};

struct spread {
    struct figures figures; // `calls` are those on the timeline, and `index` is the function
    struct histogram histogram;
    struct bin shortest;
    struct timed_call longest;

    // Calls that the records count and the timeline lacks.
    int64_t short_calls; // all of them took less than `short_ns`
    int64_t short_ns;
    int64_t unknown_calls;
};

struct durations {
    ARRAY(struct spread) spreads;     // of the chosen functions that have a call, as --sort asks
    ARRAY(struct timed_call) slowest; // the slowest first
    int64_t absent_functions;         // chosen and called, but not on the timeline
    int64_t calls, open_calls;
};

void durations_build(struct durations *durations, struct report *report, enum sort_key usual_sort,
                     size_t slowest_wanted);
void durations_free(struct durations *durations);

// The least duration that this share of the calls do not exceed, or up to 1/128 more.
struct readable report_percentile(struct report *report, const struct spread *spread, int percent);

// Whether some calls of unknown length are missing, which its percentiles would need.
bool spread_is_partial(const struct spread *spread);

#endif
