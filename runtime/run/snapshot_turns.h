// Who takes the next snapshot at an interval, of the processes of a run and their sampler.
#ifndef CPROF_RUN_SNAPSHOT_TURNS_H
#define CPROF_RUN_SNAPSHOT_TURNS_H

#include "trace_format.h"

// Returns the present if one is due and is the caller's to take, and otherwise 0. The second
// follows the taking.
uint64_t snapshot_claim_turn(struct trace_control *counter, uint64_t interval_ns);
void snapshot_end_turn(struct trace_control *counter, uint64_t interval_ns, uint64_t began);

// When to try again. That is within an interval, since another's turn may end at any time.
uint64_t snapshot_next_turn(const struct trace_control *counter, uint64_t interval_ns);

#endif
