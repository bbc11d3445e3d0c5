// Makes snapshots, by copying files. The `cprof` command uses this too.
//
// One thread at a time may call, with signals blocked. Functions return 0 or a negative error.
#ifndef CPROF_RUN_SNAPSHOT_H
#define CPROF_RUN_SNAPSHOT_H

#include "runtime/run/members.h"
#include "trace_snapshot.h"

// Takes the next number from `counter`, and notes the time. `name` may be NULL, and is cut to fit.
void snapshot_begin(struct trace_snapshot *snapshot, struct trace_control *counter,
                    const char *name);

int snapshot_process(struct trace_snapshot *snapshot, const struct member *member);

// Copies `first` and each process that is running. After a failure, no copy is left.
int snapshot_run(struct trace_snapshot *snapshot, const struct member *first);

// The file that was last written, or that a failure was about.
const char *snapshot_path(void);

#endif
