// The tables of formats and of views, which also drive --help. The first of each is the default.
#ifndef CPROF_CLI_FORMATS_H
#define CPROF_CLI_FORMATS_H

#include "analyzer/export/diff_format.h"
#include "analyzer/text/view.h"

extern const struct format formats[];
extern const struct diff_format diff_formats[];
extern const struct view views[];
extern const size_t format_count, diff_format_count, view_count;

// Each gives NULL if there is no such format.
const struct format *format_named(const char *name);
const struct format *format_for_file(const char *name);

#endif
