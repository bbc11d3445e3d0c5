// The flat profile: each function's figures, over all its paths and threads.
#ifndef CPROF_VIEWS_FUNCTIONS_H
#define CPROF_VIEWS_FUNCTIONS_H

#include "analyzer/model/profile.h"
#include "analyzer/views/figures.h"

// 0 <= self <= total, and 0 <= min_ns <= mean_ns <= max_ns <= total[METRIC_TIME].
struct function_row {
    const struct function *function;
    int64_t calls;
    int64_t self[METRIC_COUNT];
    int64_t total[METRIC_COUNT]; // counts a recursive function once for each stack that it is on
    int64_t min_ns, mean_ns, max_ns; // 0 unless calls were timed; just bounds if it lacks extremes
    int64_t doubt_ns; // how far off its self time may be, by calibration or the count of samples
    bool total_is_lower_bound;
    bool durations_are_lower_bounds; // much of its total came after its tail calls
    bool has_stray_time;             // its paths may hold less than its total
};

struct function_table {
    struct function_row *rows; // by the profile's default metric, greatest self first
    uint32_t *ranks;           // by function: the index of its row
    size_t count;
};

void function_table_build(struct function_table *table, const struct profile *profile);

// Greatest first, but for names. The default is SORT_SELF. Call tables must be built afterwards.
void function_table_sort(struct function_table *table, const struct profile *profile,
                         enum metric metric, enum sort_key key);

void function_table_free(struct function_table *table);

// Whether the self time may be off by half, or more.
static inline bool row_is_doubtful(const struct function_row *row)
{
    return row->doubt_ns > 0 && row->self[METRIC_TIME] / 2 <= row->doubt_ns;
}

#endif
