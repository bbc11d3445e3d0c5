// What the timeline's text views write alike.
#ifndef CPROF_TEXT_TIMELINE_H
#define CPROF_TEXT_TIMELINE_H

#include "analyzer/text/view.h"
#include "analyzer/views/durations.h"

// Adds the timeline's own line to the report's header.
void begin_timeline_view(struct report *report, int64_t calls);

// The same, and builds the table of the functions that --function names, sorted as asked.
void begin_durations_view(struct report *report, struct duration_table *table, enum sort_key usual,
                          bool counts_partial_calls);

// With its mark.
struct readable report_percentile(struct report *report, const struct distribution *row,
                                  int percent);

// Names the functions whose calls may be slower than they seem, if there are any.
void report_note_cut_functions(struct report *report, const struct duration_table *durations);

#endif
