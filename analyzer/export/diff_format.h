// The formats of a comparison. A new one needs a file, a declaration here and a row in
// cli/formats.c.
#ifndef CPROF_EXPORT_DIFF_FORMAT_H
#define CPROF_EXPORT_DIFF_FORMAT_H

#include "analyzer/diff/comparison.h"
#include "analyzer/export/format.h"

diff_exporter export_diff_text, export_diff_json, export_diff_csv, export_diff_flamegraph,
    export_diff_html;

// "both", "new" or "vanished".
const char *presence_of(const struct compared_function *row);

// The function whose added or removed calls of this one are the cause of its change, or NULL.
const struct function *calling_cause(const struct comparison *comparison,
                                     const struct compared_function *row);

// Whether the function has the share of either side that --min-share asks for.
bool is_large_enough(const struct comparison *comparison, const struct compared_function *row,
                     const struct export_options *options);

#endif
