// Joins each process to its run's live control, and takes the snapshots of CPROF_SNAPSHOT_EVERY.
#ifndef CPROF_PROCESS_CONTROL_H
#define CPROF_PROCESS_CONTROL_H

// Once, before the trace is opened.
void control_prepare(void);

#endif
