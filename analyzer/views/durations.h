// How long each function's calls on the timeline took, over all processes, and which took longest.
#ifndef CPROF_VIEWS_DURATIONS_H
#define CPROF_VIEWS_DURATIONS_H

#include "analyzer/base/writer.h"
#include "analyzer/model/profile.h"
#include "analyzer/views/figures.h"

struct distribution {
    struct figures figures; // `calls` are those in the bins, and `index` is the function
    const struct durations *sums;
    const struct duration_bin *bins, *last_bin; // shortest first; NULL without calls
    const struct slow_call *longest;            // or NULL
    const struct watched_function *watch;       // or NULL
};

struct duration_table {
    ARRAY(struct distribution) rows; // of the chosen functions that have a call
    ARRAY(uint32_t) cut_functions;   // chosen, with calls cut short, on the timeline or not
    int64_t absent_functions;        // chosen and called, but not on the timeline
    int64_t calls, open_calls;       // of the chosen functions
    int64_t entries;                 // of all functions
    bool has_only_slowest;           // as in struct durations, for any of the rows
    struct profile merged;           // only its tables of the timeline, with the slowest call first
};

// `chosen` is by function. A call that began in a pause is in no bin, but with
// `counts_partial_calls` it may be the longest.
void duration_table_build(struct duration_table *table, const struct profile *profile,
                          const bool *chosen, bool counts_partial_calls);
void duration_table_free(struct duration_table *table);

enum { USUAL_SLOW_CALLS = 20, MOST_CALLS_INSPECTED = 100, MOST_SLOW_CALLS = 100000 };

// How many slow calls to list for a --limit, which is 0 if none was given.
static inline size_t slow_call_limit(size_t limit)
{
    return limit == 0 ? USUAL_SLOW_CALLS : limit < MOST_SLOW_CALLS ? limit : MOST_SLOW_CALLS;
}

// How many to rank for that and for --call. Never fewer than usual, since a typical call is
// worked out without them.
static inline size_t slow_calls_ranked(size_t limit, size_t call)
{
    return amount_max(amount_max((int64_t)slow_call_limit(limit), (int64_t)call), USUAL_SLOW_CALLS);
}

// Of all its calls but those that are missing. An upper bound if it is under a minimum duration.
int64_t distribution_median(const struct distribution *row);

// Among so many calls, the shortest first, from 1.
static inline int64_t position_of_percentile(int64_t count, int percent)
{
    return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

struct percentile {
    int64_t ns;
    bool is_upper_bound; // it lies among the calls under a minimum duration
    bool is_cut, is_doubtful;
};

// The least duration that this share of the calls do not exceed, or up to 1/128 more; for a
// watched function, 1/64. The row has calls.
struct percentile distribution_percentile(const struct distribution *row, int percent);

// Sentences on how many calls the profile's timeline has, and which are missing.
void describe_timeline(struct writer *text, const struct profile *profile, int64_t calls);

#endif
