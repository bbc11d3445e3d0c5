// Pools the threads of many ranks, so that a profile's size follows its call paths and not its
// ranks.
//
// In one job, the threads of one name and program that were measured alike make a pool. Its first
// thread has the tallies of them all, with the rows about those. Likewise the rows with keys that
// are about a process go to the process of its first thread's pool. What each rank did lives on in
// the profile's spreads and subtotals.
#ifndef CPROF_RANKS_POOL_H
#define CPROF_RANKS_POOL_H

#include "analyzer/ranks/jobs.h"
#include "analyzer/ranks/spreads.h"

enum { MOST_RANKS_APART = 16 };

struct pooler {
    struct profile *profile;
    struct profile rows; // only those that were taken
    struct spreader spreader;
    struct jobs jobs;
    size_t known_threads;
    ARRAY(uint32_t) process_pools; // by process: the one that gets its rows
    struct map kinds, pools, tallies;
    struct row_index indexes[TABLE_COUNT];
};

void pooler_init(struct pooler *pooler, struct profile *profile);

// Takes those rows out of the profile. They are those of whole ranks.
void pooler_take(struct pooler *pooler);

// Gives the rows back, pooled, and frees the pooler.
void pooler_finish(struct pooler *pooler);

// All three in turn.
void profile_pool(struct profile *profile);

#endif
