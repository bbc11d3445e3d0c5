// The checksums by which a report tells whether a source file is the one that was compiled.
#ifndef CPROF_RESOLVE_CHECKSUMS_H
#define CPROF_RESOLVE_CHECKSUMS_H

#include "analyzer/resolve/resolver.h"

// Adds those of the files that the profile names. Call it once, when all else is resolved.
void record_checksums(struct resolver *resolver);

#endif
