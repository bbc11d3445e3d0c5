// How a row of a text view leads to the user's own line.
#ifndef CPROF_TEXT_LEADS_H
#define CPROF_TEXT_LEADS_H

#include "analyzer/text/report.h"

const struct own_lines *report_own_lines(struct report *report);

// A row's note, and the words before it. Both may be NULL.
struct row_place {
    const char *lead, *note;
};

// Leaves the row as it is if the place has no note.
struct table_row row_with_place(struct table_row row, struct row_place place);

// As report_site, for a site in the function of `path`; but in a library, "from main.c:12".
struct row_place report_own_site(struct report *report, uint32_t path, uint32_t site);

// Where most of a function's `value` is: "at parse.c:44", or for a library's "62% from main.c:12".
// It has no note if no line stands out.
struct row_place report_lead(struct report *report, uint32_t function, struct lead lead,
                             int64_t value);

#endif
