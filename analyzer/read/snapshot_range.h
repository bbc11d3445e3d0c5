// Takes the inputs back to a snapshot, or to the span between two.
#ifndef CPROF_READ_SNAPSHOT_RANGE_H
#define CPROF_READ_SNAPSHOT_RANGE_H

#include "analyzer/read/inputs.h"

// Makes each of `files` its process's copy at `to`, with `earlier` its copy at `from`, and drops
// the processes that did not run in between. Each of the two is a snapshot's number, name or path,
// or NULL. Without `to`, a run that was named by a snapshot ends at that one. Sets `span`.
bool inputs_choose_span(struct inputs *inputs, const char *from, const char *to,
                        struct error *error);

#endif
