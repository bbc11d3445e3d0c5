// The flat profile: each function's figures, over all its paths and threads.
#ifndef CPROF_VIEWS_FUNCTIONS_H
#define CPROF_VIEWS_FUNCTIONS_H

#include "analyzer/model/profile.h"
#include "analyzer/views/figures.h"

// 0 <= self <= total, and 0 <= min_ns <= mean_ns <= max_ns <= total[METRIC_TIME].
struct function_row {
    const struct function *function;
    int64_t calls;
    int64_t self[MOST_METRICS];
    int64_t total[MOST_METRICS]; // counts a recursive function once for each stack that it is on
    int64_t min_ns, mean_ns, max_ns; // 0 unless calls were timed; just bounds if it lacks extremes
    int64_t doubt_ns; // how far off its self time may be, by calibration or the count of samples
    bool total_is_lower_bound;       // of time: it lacks paths, was throttled, or jumps out
    bool durations_are_lower_bounds; // it jumps out, or much of its total came after its tail calls
    bool has_time_off_path;          // its paths may hold less than its total
    bool lacks_paths;                // and its calls' durations cannot make up for that
};

struct function_table {
    struct function_row *rows; // by the profile's default metric, greatest self first
    uint32_t *row_of;          // by function: the index of its row
    size_t count;              // without the marker of pairs, whose row comes after the others
};

struct function_table function_table_of(const struct profile *profile);

// Greatest first, but for names. The default is SORT_SELF. Call tables must be built afterwards.
void function_table_sort(struct function_table *table, const struct profile *profile,
                         uint32_t metric, enum sort_key key);

void function_table_free(struct function_table *table);

// Hides each function whose total is under `share`, from 0 to 1, of the metric's.
void profile_hide_small(struct profile *profile, uint32_t metric, double share);

// Whether the self value may be off by half, or more.
static inline bool row_is_doubtful(const struct function_row *row, uint32_t metric)
{
    return metric_holds_cpu(metric) && row->doubt_ns > 0 && row->self[metric] / 2 <= row->doubt_ns;
}

// Whether there is a count to show, which may be a lower bound.
static inline bool calls_are_known(const struct function *function, int64_t calls)
{
    return !function->is_uncounted || calls > 0;
}

static inline bool calls_are_lower_bound(const struct function *function)
{
    return function->is_uncounted || function->is_throttled;
}

// Why a value is only a lower bound.
enum bound { BOUND_NONE, BOUND_THROTTLED, BOUND_JUMPS_OUT, BOUND_LOST_PATHS, BOUND_INLINED };

// For any of the function's values, on any path.
enum bound function_bound(const struct function *function, uint32_t metric);

enum bound row_total_bound(const struct function_row *row, uint32_t metric);

#endif
