// What this process does by way of its run's first file: following orders, and taking snapshots.
//
// Any thread of a process that is recording may call, with signals blocked. `last_ticks` is the
// calling thread's, in the trace. It is moved up to the snapshot's moment, or a reader of the copy
// would give the time spent on getting there to the program.
#ifndef CPROF_STORE_LIVE_CONTROL_H
#define CPROF_STORE_LIVE_CONTROL_H

#include <stdbool.h>
#include <stdint.h>

// Once the trace is open: obeys an order that `cprof ctl` gave before it could see this process.
void live_control_start(void);

// Copies this process's trace. `name` may be NULL. The first failure prints a warning.
bool live_control_snapshot(const char *name, uint64_t *last_ticks);

// Copies the whole run, if none of its processes has done so in the last `interval_ns`. 0 is never.
void live_control_snapshot_if_due(uint64_t interval_ns, uint64_t *last_ticks);

#endif
