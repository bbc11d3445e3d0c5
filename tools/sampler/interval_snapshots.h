// CPROF_SNAPSHOT_EVERY, for processes that may run for long without entering the runtime.
#ifndef CPROF_SAMPLER_INTERVAL_SNAPSHOTS_H
#define CPROF_SAMPLER_INTERVAL_SNAPSHOTS_H

#include "tools/sampler/shared_trace.h"

// Copies the run of a trace whose process is alive, if that has asked for snapshots and one is due.
void interval_snapshots_take(const struct shared_trace *trace, uint64_t now);

// Whether one would be taken. It would wait for whatever the sampler has held back.
bool interval_snapshots_are_due(uint64_t now);

#endif
