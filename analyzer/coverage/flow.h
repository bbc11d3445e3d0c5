// How often each instruction of one binary ran, from the counts of its block hooks.
//
// Compilers give no hook to the code after a call, nor to a `break` that is a mere jump. So the
// code is cut into pieces that run from end to end, and what enters each piece must leave it,
// unless it is lost in a call that does not return.
#ifndef CPROF_COVERAGE_FLOW_H
#define CPROF_COVERAGE_FLOW_H

#include "analyzer/coverage/evidence.h"
#include "analyzer/resolve/listing.h"

enum { COUNT_UNKNOWN = -1 };

// Both must outlast the result.
struct flow_graph *flow_create(const struct evidence *evidence,
                               const struct module_evidence *module);
void flow_destroy(struct flow_graph *graph);

// First, for each routine that is to have counts, by address. Its listing must be whole.
void flow_add_routine(struct flow_graph *graph, const struct listing *listing);

void flow_solve(struct flow_graph *graph, struct binary *binary);

// For an address in one of those routines.
int64_t flow_count(const struct flow_graph *graph, uint64_t address);

#endif
