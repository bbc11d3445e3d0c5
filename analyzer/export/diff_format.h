// The formats of a comparison. A new one needs a file, a declaration here and a row in
// cli/formats.c.
#ifndef CPROF_EXPORT_DIFF_FORMAT_H
#define CPROF_EXPORT_DIFF_FORMAT_H

#include "analyzer/diff/comparison.h"
#include "analyzer/export/format.h"

typedef void diff_exporter(struct writer *out, const struct comparison *comparison,
                           const struct export_options *options);

struct diff_format {
    const char *name;
    const char *extension;
    const char *summary;
    diff_exporter *write;
    unsigned options; // of enum format_option
    bool shows_warnings;
    bool keeps_arguments; // as in struct format
};

diff_exporter export_diff_text, export_diff_json, export_diff_csv, export_diff_flamegraph,
    export_diff_html;

// The part of the text report that lists the functions.
diff_exporter write_diff_table;

// "both", "new" or "vanished".
const char *presence_of(const struct compared_function *row);

// The function whose added or removed calls of this one are the cause of its change, or NULL.
const struct function *calling_cause(const struct comparison *comparison,
                                     const struct compared_function *row);

// Whether the function has the share of either side that --min-share asks for.
bool is_large_enough(const struct comparison *comparison, const struct compared_function *row,
                     const struct export_options *options);

// As write_warnings does for a profile.
void write_diff_warnings(struct writer *writer, const struct comparison *comparison,
                         const char *label, int width);

#endif
