// The formats of a comparison. A new one needs a file, a declaration here and a row in
// cli/formats.c.
#ifndef CPROF_EXPORT_DIFF_FORMAT_H
#define CPROF_EXPORT_DIFF_FORMAT_H

#include "analyzer/diff/comparison.h"
#include "analyzer/export/format.h"

diff_exporter export_diff_text, export_diff_json, export_diff_csv, export_diff_flamegraph,
    export_diff_html;

// The function that has the line of its origin, or NULL.
const struct function *origin_function(const struct comparison *comparison,
                                       const struct compared_function *row);

// Whether the greatest cause is a function's own code, whose lines were not measured.
bool lacks_line_of_cause(const struct comparison *comparison);

#define NO_LINES_LEGEND                                                                            \
    "Timed calls do not show which of a function's own lines changed. To see that, record both "   \
    "sides with cprof run --light, or with --heap for allocations."

// Whether the function has the share of either side that --min-share asks for.
bool is_large_enough(const struct comparison *comparison, const struct compared_function *row,
                     const struct export_options *options);

#endif
