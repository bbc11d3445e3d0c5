// Keeps the heap's rows, so that their `peak_bytes` are all of one moment: the process's peak.
//
// A row is always changed through the same shard, whichever thread changes it. Any thread or
// signal handler may call.
#ifndef CPROF_HEAP_PEAK_TRACKER_H
#define CPROF_HEAP_PEAK_TRACKER_H

#include "trace_format.h"

enum { PEAK_SHARD_BITS = 5, PEAK_SHARDS = 1 << PEAK_SHARD_BITS };

// For a new trace, which has no rows.
void peak_tracker_start(void);

void peak_tracker_allocate(struct trace_row *row, unsigned shard, uint64_t size);
void peak_tracker_free(struct trace_row *row, unsigned shard, uint64_t size);

#endif
