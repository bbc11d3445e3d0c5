// Arbitrary filters for the fuzzer: what they leave must keep all of a profile's promises.
#ifndef CPROF_FUZZ_FILTERING_H
#define CPROF_FUZZ_FILTERING_H

#include "analyzer/model/profile.h"

// Returns whether anything is left.
bool filter_arbitrarily(struct profile *profile, size_t variation);

#endif
