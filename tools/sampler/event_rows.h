// The rows in which the sampler counts events, and their places in a shared trace.
//
// All zeros is empty.
#ifndef CPROF_SAMPLER_EVENT_ROWS_H
#define CPROF_SAMPLER_EVENT_ROWS_H

#include "analyzer/base/array.h"
#include "analyzer/base/map.h"
#include "tools/sampler/shared_trace.h"

struct event_row {
    struct trace_row fields;
    uint64_t offset; // in the trace, or 0
    bool has_changed;
};

struct event_rows {
    ARRAY(struct event_row) all;
    struct map index;
    ARRAY(uint32_t) changed;
    uint64_t segment; // the offset of the latest, or 0
    uint32_t used, capacity;
};

// Finds or adds the row, for the caller to change at once.
struct trace_row *event_rows_change(struct event_rows *rows, uint32_t record,
                                    enum trace_row_kind kind, enum trace_event event);

// Writes those that have changed, if they are at one of the first `records` of the thread with that
// number. Returns whether all are written.
bool event_rows_write(struct event_rows *rows, struct shared_trace *trace, uint32_t thread,
                      uint32_t records);

void event_rows_free(struct event_rows *rows);

#endif
