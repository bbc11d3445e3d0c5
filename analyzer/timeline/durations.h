// How long each function's calls on the timeline took, and which took longest.
#ifndef CPROF_TIMELINE_DURATIONS_H
#define CPROF_TIMELINE_DURATIONS_H

#include "analyzer/text/timeline.h"
#include "analyzer/timeline/histogram.h"

struct timed_call {
    struct step end;
    uint32_t thread;
};

struct spread {
    struct figures figures; // `calls` are those on the timeline, and `index` is the function
    struct histogram histogram;
    struct bin shortest;
    struct timed_call longest;
    bool has_longest;

    // A tail call may have cut some calls short, and the figures from theirs up are lower bounds.
    bool has_cut_calls;
    int64_t least_cut_ns;

    // Calls that the records count and the timeline lacks.
    int64_t short_calls; // all of them took less than `short_ns`
    int64_t short_ns;
    int64_t unknown_calls;
};

struct durations {
    ARRAY(struct spread) spreads;     // of the chosen functions that have a call, as --sort asks
    ARRAY(struct timed_call) slowest; // the slowest first
    int64_t absent_functions;         // chosen and called, but not on the timeline
    ARRAY(uint32_t) cut_functions;    // chosen, with calls cut short, on the timeline or not
    int64_t calls, open_calls;
};

struct duration_request {
    enum sort_key usual_sort;
    size_t slowest_wanted;
    bool ranks_parts; // a call that began in a pause may be the longest, but is in no percentile
};

void durations_build(struct durations *durations, struct report *report,
                     struct duration_request request);
void durations_free(struct durations *durations);

// The least duration that this share of the calls do not exceed, or up to 1/128 more.
struct readable report_percentile(struct report *report, const struct spread *spread, int percent);

// Names the functions whose calls may be slower than they seem, if there are any.
void report_note_cut_functions(struct report *report, const struct durations *durations);

// Whether some calls of unknown length are missing, which its percentiles would need.
bool spread_is_partial(const struct spread *spread);

#endif
