// Who calls whom, and from where, over all paths and threads.
#ifndef CPROF_VIEWS_CALLERS_H
#define CPROF_VIEWS_CALLERS_H

#include "analyzer/views/functions.h"

// Functions are given by their rows in the function table.
struct call_row {
    uint32_t caller; // NONE at a thread's root
    uint32_t callee;
    uint32_t site; // the first on its line, or NONE
    int64_t calls;
    int64_t timed_calls, sum_ns; // those whose durations are known, and their sum
    // With callees. Timed calls' durations are added up; recursive ones overlap, so it stops at the
    // callee's total. Other values come from the paths, where a folded call has none.
    int64_t total, total_ns; // in the table's metric, and in time
    int64_t cpu_ns, wait_ns; // time that is not on the paths is split as the callee's total is
    int64_t min_ns, mean_ns, max_ns; // 0 unless calls were timed
};

struct call_table {
    uint32_t metric;
    ARRAY(struct call_row) rows; // in order of caller, callee and site
};

struct call_table call_table_of(const struct profile *profile,
                                const struct function_table *functions, uint32_t metric);

// Groups calls not by line, but by `groups`: for each site, the one that stands for it, or NONE to
// leave its calls out.
struct call_table call_table_of_sites(const struct profile *profile,
                                      const struct function_table *functions, uint32_t metric,
                                      const uint32_t *groups);
void call_table_free(struct call_table *table);

// Adds up the rows of one caller and callee, from `first` on. Returns how many there are.
// The pair has no durations.
size_t call_table_pair(const struct call_table *table, const struct function_table *functions,
                       size_t first, struct call_row *pair);

#endif
