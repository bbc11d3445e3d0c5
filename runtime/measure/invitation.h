// This process's side of being sampled by `cprof run`: asking for it, and telling of its pauses.
//
// The process never waits for the sampler. Any thread may call, with signals blocked.
#ifndef CPROF_MEASURE_INVITATION_H
#define CPROF_MEASURE_INVITATION_H

#include "trace_sampling.h"

// For each new trace.
void invitation_start_process(void);

// Before a thread starts recording. The first call settles `settings.outside_sampler`, so a process
// that runs no hook, such as a shell, is not sampled.
void invitation_send(void);

// Samples are read some time after they were taken, so the sampler needs the moment of each change.
void invitation_log_pause(struct trace_pause_change change);

#endif
