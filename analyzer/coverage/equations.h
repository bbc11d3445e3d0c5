// Counts that are known only as sums of one another, each narrowed to the range that it can have.
//
// A running or crashed program's counts need not agree. A range then stops at the end nearest to
// what an equation asks, so what was learnt first stands. A zeroed system is empty.
#ifndef CPROF_COVERAGE_EQUATIONS_H
#define CPROF_COVERAGE_EQUATIONS_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

struct unknown {
    int64_t low, high;
    uint32_t first_term; // of its list
    uint32_t changes;
};

struct equations {
    ARRAY(struct unknown) unknowns;
    ARRAY(struct equation) sums;
    ARRAY(struct term) terms;
    ARRAY(uint32_t) pending; // sums to look at again
    bool raises;             // lower bounds are being narrowed too
};

// Each gives the index of a new unknown, which is never negative.
uint32_t equations_unknown(struct equations *system);
uint32_t equations_known(struct equations *system, int64_t value);

// Starts an equation, which says that `total` is the sum of the parts that are then added to it.
uint32_t equations_sum(struct equations *system, uint32_t total);
void equations_add_part(struct equations *system, uint32_t sum, uint32_t part);

// Once, after all of the above. Upper bounds are settled first.
void equations_solve(struct equations *system);

// Takes the unknown to be as small as it can be, and solves again.
void equations_assume_least(struct equations *system, uint32_t unknown);

void equations_free(struct equations *system);

#endif
