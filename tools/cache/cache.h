// The user's cache of binaries, as the `cprof` command sees it. See runtime/code/binary_cache.h.
#ifndef CPROF_CACHE_CACHE_H
#define CPROF_CACHE_CACHE_H

#include "runtime/code/build_id.h"

// Makes the directory if it can, and tells the programs that this process starts where it is.
// Only the first call does anything.
void cache_prepare(void);

// Keeps a binary that a trace calls `path`. This takes as long as a copy, once for each build.
void cache_keep(int descriptor, const char *path, struct build_id id);

#endif
