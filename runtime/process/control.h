// Joins each process to its run's live control, and takes the snapshots of CPROF_SNAPSHOT_EVERY.
#ifndef CPROF_PROCESS_CONTROL_H
#define CPROF_PROCESS_CONTROL_H

// Once, after the other settings and before the trace is opened. Signals must be blocked.
void control_read_settings(void);

#endif
