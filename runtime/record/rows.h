// Where probes count: a row in the trace for each call path, call site and subject.
//
// Only the owning thread calls, with signals blocked.
#ifndef CPROF_RECORD_ROWS_H
#define CPROF_RECORD_ROWS_H

#include "runtime/record/records.h"

struct rows {
    struct trace_rows *segment; // the latest
    uint32_t made, locators;
};

// `key` has the call path, the site, the kind and the subject. NULL if there is no room.
struct trace_row *rows_add(struct rows *rows, struct records *records, const struct node *key);

#endif
