// Gives the counts of one binary's instructions to source lines.
#ifndef CPROF_COVERAGE_LINE_COUNTS_H
#define CPROF_COVERAGE_LINE_COUNTS_H

#include "analyzer/coverage/coverage.h"
#include "analyzer/coverage/flow.h"

// Adds the lines of a routine that `graph` has solved. `definition` is its function's own line,
// unless it is no function's start. Also notes in `inlined` how often each inlined instance in it
// was entered, for those that are seen to have run.
void count_lines(struct coverage *coverage, struct binary *binary, const struct flow_graph *graph,
                 const struct routine *routine, struct source definition,
                 struct sightings *inlined);

#endif
