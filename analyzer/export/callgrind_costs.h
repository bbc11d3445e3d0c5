// A profile as callgrind's readers see it: for each line of each function, its own cost and that of
// its calls.
//
// Readers add up the calls to a function to get its total. So a call costs only what is outside any
// other call of the same function, and a recursive one has its count but no cost.
#ifndef CPROF_EXPORT_CALLGRIND_COSTS_H
#define CPROF_EXPORT_CALLGRIND_COSTS_H

#include "analyzer/model/profile.h"

struct cost {
    uint32_t function; // NONE for the calls at the threads' roots
    uint32_t line;
    uint32_t callee; // NONE for the line's own cost
    int64_t calls;
    struct amounts amounts;
};

struct cost_table {
    ARRAY(struct cost) rows; // in order of function and line
    struct amounts whole;
};

void cost_table_build(struct cost_table *table, const struct profile *profile);
void cost_table_free(struct cost_table *table);

#endif
