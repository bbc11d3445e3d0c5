// This process's side of being sampled by `cprof run`: asking for it, and telling of its pauses.
//
// Any thread may call, with signals blocked.
#ifndef CPROF_MEASURE_INVITATION_H
#define CPROF_MEASURE_INVITATION_H

#include "trace_sampling.h"

// For each new trace. A run's first invites the sampler at once, whatever its timing: the processes
// that have no hooks are written there.
void invitation_start_process(void);

// Before a thread starts recording. The first call invites the sampler in light mode, which
// settles `settings.outside_sampler`; or else tells it that this process records itself.
void invitation_send(void);

// Just before an exit, with an `ending` as in trace_outcome.h. If `cprof run` became this process,
// nothing else would keep a script from going on before the samples are written. This is the only
// time that a process waits for the sampler.
void invitation_await_sampler(uint32_t ending, bool has_own_trace);

// Samples are read some time after they were taken, so the sampler needs the moment of each change.
void invitation_log_pause(struct trace_pause_change change);

#endif
