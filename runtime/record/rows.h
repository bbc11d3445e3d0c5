// Where probes count: a row in the trace for each call path, call site and subject.
//
// Only the owning thread calls, with signals blocked.
#ifndef CPROF_RECORD_ROWS_H
#define CPROF_RECORD_ROWS_H

#include "runtime/record/records.h"

struct rows {
    struct trace_rows *segment; // the latest
    uint32_t made, locators;
    struct thread_stacks *stacks; // see stack_paths.c; NULL until it is needed
};

// `place` has the row's record, and `key` its kind and its subject. NULL if there is no room.
struct trace_row *rows_add(struct rows *rows, const struct node *place, const struct node *key);

#endif
