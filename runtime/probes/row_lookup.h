// Finds the row that a probe counts in.
//
// Any thread or signal handler may call, at any time. Signals need not be blocked.
#ifndef CPROF_PROBES_ROW_LOOKUP_H
#define CPROF_PROBES_ROW_LOOKUP_H

#include "runtime/hot/caller.h"
#include "trace_format.h"

// The calling thread's row for the call path that led to `caller`: the open calls, and the frames
// without hooks above and below them. `subject` is an address, or 0.
//
// NULL while paused, while the runtime itself is running, or if there is no room. A row never
// moves. In a forked child, the parent's rows become scratch memory at its first call of this.
struct trace_row *row_lookup(const struct caller *caller, enum trace_row_kind kind,
                             uintptr_t subject);

#endif
