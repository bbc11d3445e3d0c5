// Finds every copy of every function in the binaries, and whether the traces show it to have run.
#ifndef CPROF_COVERAGE_SURVEY_H
#define CPROF_COVERAGE_SURVEY_H

#include "analyzer/coverage/coverage.h"

// Fills the tables of the resolver's profile, once `coverage->evidence` is of all its traces.
void coverage_survey(struct coverage *coverage, struct resolver *resolver);

#endif
