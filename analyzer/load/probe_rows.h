// Turns what the probes counted into metrics.
#ifndef CPROF_LOAD_PROBE_ROWS_H
#define CPROF_LOAD_PROBE_ROWS_H

#include "analyzer/load/thread_merge.h"

// Adds a row's values at `place`: a path, and its sites, which may be NONE.
void merge_row(struct thread_merge *work, const struct trace_row *row, struct hit place);

// Of `--heap` or `--locks`.
static inline bool row_is_of_probe(const struct trace_row *row)
{
    return row->kind >= TRACE_ROW_HEAP && row->kind <= TRACE_ROW_THROW;
}

#endif
