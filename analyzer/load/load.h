// Builds a profile from traces and packs, holding one trace in memory at a time.
#ifndef CPROF_LOAD_LOAD_H
#define CPROF_LOAD_LOAD_H

#include "analyzer/load/request.h"

// Fails if a trace that is named cannot be used, or if there is no call to report.
// In either case the caller frees the profile, whose warnings may explain a failure.
bool profile_load(struct profile *profile, const struct load_request *request, struct error *error);

#endif
