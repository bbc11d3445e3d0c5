// Checks on what a whole profile measured, to be made once it is merged and filtered.
#ifndef CPROF_TRANSFORM_CONSISTENCY_CHECKS_H
#define CPROF_TRANSFORM_CONSISTENCY_CHECKS_H

#include "analyzer/base/error.h"
#include "analyzer/model/profile.h"

// Fails if they sampled different events, whose sum would mean nothing. Warns of other differences.
bool profile_check_alike(struct profile *profile, struct error *error);

// Warns if much of the CPU time of the sampled threads was seen by no sample.
void profile_check_unseen_time(struct profile *profile);

#endif
