// How one metric is spread over the ranks of parallel jobs.
#ifndef CPROF_VIEWS_RANKS_H
#define CPROF_VIEWS_RANKS_H

#include "analyzer/ranks/spreads.h"

// A rank that ran in several jobs has a row for each.
struct rank_row {
    const struct process *first;
    int64_t total;  // of all its threads and processes
    int64_t in_mpi; // of that, what may be waiting for other ranks
};

static inline int64_t rank_work(const struct rank_row *row)
{
    return row->total - row->in_mpi;
}

// A rank that lacks a function counts as 0.
struct balance {
    int64_t min, mean, max;
    int32_t max_rank; // -1 if all are 0
    double imbalance; // max / mean - 1
};

struct rank_table {
    ARRAY(struct rank_row) rows; // the most work first; none if the profile cannot tell
    size_t jobs;
    uint32_t metric;
    struct balance work;
    bool has_straggler; // the first row's lead is more than a sliver of a rank's total
    bool has_mpi;
    bool has_totals; // else a function's is its self value
    struct spreader spreader;
};

void rank_table_build(struct rank_table *table, const struct profile *profile, uint32_t metric);
void rank_table_free(struct rank_table *table);

struct balance function_balance(const struct rank_table *table, uint32_t function, bool of_total);

#endif
