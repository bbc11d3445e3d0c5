// One screen of `cprof top`.
#ifndef CPROF_TEXT_TOP_H
#define CPROF_TEXT_TOP_H

#include "analyzer/export/format.h"
#include "analyzer/views/activity.h"

// The most lines that it writes beside its rows.
enum { TOP_OTHER_LINES = 8 };

// `elapsed_ns` is the time since the reading before, or 0 if this is the first. Sorts the rows.
void write_top(struct writer *out, const struct profile *profile, struct activity *activity,
               int64_t elapsed_ns, const struct export_options *options);

#endif
