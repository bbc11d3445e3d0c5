// Keeps copies of the binaries that run, so that a trace has its names after they are rebuilt.
//
// Whatever goes wrong costs only the copy, and is not reported. Many processes may use one cache at
// once, but only one thread of each, with signals blocked. The `cprof` command uses this too.
#ifndef CPROF_CODE_BINARY_CACHE_H
#define CPROF_CODE_BINARY_CACHE_H

#include <stdbool.h>

#include "runtime/code/build_id.h"

// Until this is called with a directory, which must exist, nothing is kept.
void binary_cache_use(const char *directory, uint64_t megabytes);

bool binary_cache_is_used(void);

// Keeps the open file, and its debug file if that is beside it, unless they are there already or
// are a distribution's. `path` is what the trace calls it. False if it is not the build `id`.
bool binary_cache_keep(int descriptor, const char *path, struct build_id id);

#endif
