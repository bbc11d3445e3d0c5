// Bounds the cache of binaries. One thread at a time may call.
#ifndef CPROF_CODE_CACHE_EVICTION_H
#define CPROF_CODE_CACHE_EVICTION_H

#include <stdbool.h>
#include <stdint.h>

// Removes entries, the least recently used first, until they are few and take at most `limit`
// bytes. Leaves any other file alone. False if the rest are still too many.
bool cache_evict(const char *directory, uint64_t limit);

#endif
