// Compares the traces that were found with those that their runs have counted.
#ifndef CPROF_READ_MISSING_TRACES_H
#define CPROF_READ_MISSING_TRACES_H

#include "analyzer/read/inputs.h"

// Adds to `gaps`. Only a run that was asked for as a whole can lack anything: one whose first file
// is among `files`, or whose id is in `listed_runs`.
void inputs_find_missing(struct inputs *inputs, const struct map *listed_runs);

#endif
