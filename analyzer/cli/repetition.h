// Says a report's command line again, for the next command that the report suggests.
#ifndef CPROF_CLI_REPETITION_H
#define CPROF_CLI_REPETITION_H

#include "analyzer/base/arena.h"
#include "analyzer/cli/options.h"

// Its strings are in `arena`.
struct repetition repetition_of(const struct options *options, struct arena *arena);

#endif
