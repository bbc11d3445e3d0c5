// The tables of formats and of views, which also drive --help. The first of each is the default.
#ifndef CPROF_CLI_FORMATS_H
#define CPROF_CLI_FORMATS_H

#include "analyzer/export/diff_format.h"
#include "analyzer/text/view.h"

extern const struct format formats[], diff_formats[];
extern const struct view views[];
extern const size_t format_count, diff_format_count, view_count;

// The one of `formats` or of `diff_formats` that a file's name asks for, or NULL. `path` is NULL
// for standard output.
const struct format *format_for_file(const struct format *table, size_t count, const char *path);

#endif
