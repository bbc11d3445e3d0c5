// A profile as callgrind's readers see it: for each line of each function, its own cost and that of
// its calls.
//
// Readers add up the calls to a function to get its total. So a call costs only what is outside any
// other call of the same function, and a recursive one has its count but no cost. In light mode,
// a pair costs just its own calls.
#ifndef CPROF_EXPORT_CALLGRIND_COSTS_H
#define CPROF_EXPORT_CALLGRIND_COSTS_H

#include "analyzer/model/profile.h"

struct cost {
    uint32_t function; // NONE for the calls at the threads' roots
    uint32_t line;
    uint32_t callee; // NONE for the line's own cost
    int64_t calls;
    size_t first_value; // in `values`, of one for each event
};

struct cost_table {
    ARRAY(struct cost) rows; // in order of function and line
    ARRAY(uint32_t) events;  // the profile's metrics
    ARRAY(int64_t) values;   // starts with the whole profile's
};

// `first` is the first event.
void cost_table_build(struct cost_table *table, const struct profile *profile, uint32_t first);
void cost_table_free(struct cost_table *table);

#endif
