// What the timeline's text views say of watched functions.
#ifndef CPROF_TEXT_WATCHES_H
#define CPROF_TEXT_WATCHES_H

#include "analyzer/text/view.h"
#include "analyzer/views/durations.h"

// Adds a line on the watched ones among the table's functions to the report's header. Returns
// whether there are such, and no others.
bool report_write_watched(struct report *report, const struct duration_table *table);

// Notes why the table's watched functions lack values, if any do.
void report_note_lacking_values(struct report *report, const struct duration_table *table);

// What follows a function's name, as in: (id=5) = 0. Either part may be NULL.
void write_call_values(struct writer *text, const char *arguments, const char *result);

#endif
