// The flat profile: each function's figures, over all its paths and threads.
#ifndef CPROF_VIEWS_FUNCTIONS_H
#define CPROF_VIEWS_FUNCTIONS_H

#include "analyzer/model/profile.h"

// 0 <= self_ns <= total_ns, and 0 <= min_ns <= mean_ns <= max_ns <= total_ns.
struct function_row {
    const struct function *function;
    int64_t calls;
    int64_t self_ns;
    int64_t total_ns; // counts a recursive function once for each stack that it is on
    int64_t min_ns, mean_ns, max_ns;
    int64_t doubt_ns; // how far off `self_ns` may be, for all that calibration can tell
    bool total_is_lower_bound;
};

struct function_table {
    struct function_row *rows; // greatest self time first
    uint32_t *ranks;           // by function: the index of its row
    size_t count;
};

void function_table_build(struct function_table *table, const struct profile *profile);
void function_table_free(struct function_table *table);

static inline bool row_is_doubtful(const struct function_row *row)
{
    return row->doubt_ns > 0 && row->self_ns <= row->doubt_ns;
}

#endif
