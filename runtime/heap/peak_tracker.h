// Keeps the heap's rows, so that their `peak_bytes` are all of one moment: the process's peak.
//
// A row is always changed through the same shard, whichever thread changes it. Any thread or
// signal handler may call.
#ifndef CPROF_HEAP_PEAK_TRACKER_H
#define CPROF_HEAP_PEAK_TRACKER_H

#include <stdbool.h>

#include "trace_format.h"

enum { PEAK_SHARD_BITS = 5, PEAK_SHARDS = 1 << PEAK_SHARD_BITS };

// For a new trace, which has no rows.
void peak_tracker_start(void);

void peak_tracker_allocate(struct trace_row *row, unsigned shard, uint64_t size);
void peak_tracker_free(struct trace_row *row, unsigned shard, uint64_t size);

struct peak_change {
    uint64_t taken, given; // live bytes more, and fewer; one is 0
    int64_t blocks, bytes; // for the row's sums of what it has allocated
    bool wins_ties;        // to reach the peak's size is to set a new peak
};

void peak_tracker_change(struct trace_row *row, unsigned shard, struct peak_change change);

#endif
