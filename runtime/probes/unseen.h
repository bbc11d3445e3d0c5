// Puts in the trace what the wrappers cannot have seen, so that the report can say so.
//
// Any thread may call, with signals blocked.
#ifndef CPROF_PROBES_UNSEEN_H
#define CPROF_PROBES_UNSEEN_H

#include "runtime/code/modules.h"
#include "trace_unseen.h"

struct unseen {
    enum trace_probe probe;
    enum trace_unseen_cause cause;
    struct module *module; // or NULL
    const char *text;      // a constant, or NULL
    uint64_t bytes;
};

// For this process's trace alone, which must exist.
void unseen_store(struct unseen finding);

// For what stays true: the trace has it now or when it starts, and so have forked children's. Only
// a module's first finding is kept.
void unseen_note(struct unseen finding);

// Notes a TRACE_UNSEEN_COPY if the module's file defines one of `names`, which ends with NULL.
void unseen_look_for_copy(enum trace_probe probe, struct module *module, const char *const *names);

// The process has a new trace.
void unseen_start(enum trace_probe probe);

// The one of `names` that equals `name`, or NULL, with which they end.
const char *name_among(const char *name, const char *const *names);

#endif
