// Measures ranks one at a time, and keeps only what does not grow with their call paths.
#ifndef CPROF_RANKS_SPREADS_H
#define CPROF_RANKS_SPREADS_H

#include "analyzer/model/rows.h"

struct spreader {
    struct profile rows; // only its spreads and subtotals
    struct row_index index;
    ARRAY(bool) is_outermost; // by path
};

// Starts from what the profile knows of its pooled ranks.
void spreader_init(struct spreader *spreader, const struct profile *profile);

// Adds the ranks that have tallies of their own. All of a rank's must be there.
void spreader_measure(struct spreader *spreader, const struct profile *profile);

// NULL if it is 0 in every rank.
const struct rank_spread *spreader_find(const struct spreader *spreader, uint32_t function,
                                        uint32_t metric, bool is_total);

void spreader_free(struct spreader *spreader);

#endif
