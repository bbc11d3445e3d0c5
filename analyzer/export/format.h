// The output formats. A new one needs a file, a declaration here and a row in cli/formats.c.
#ifndef CPROF_EXPORT_FORMAT_H
#define CPROF_EXPORT_FORMAT_H

#include "analyzer/base/writer.h"
#include "analyzer/timeline/timeline.h"
#include "analyzer/views/functions.h"
#include "analyzer/views/source_rules.h"

// People are shown this many warnings; JSON has them all.
enum { MOST_WARNINGS_SHOWN = 20 };

// What every format says of the mark of BOUND_JUMPS_OUT.
#define JUMPS_OUT_LEGEND                                                                           \
    "A lower bound: the time of its tail calls into code without hooks went to its caller. "       \
    "Build with -fno-optimize-sibling-calls."

// And of BOUND_INLINED.
#define INLINED_LEGEND                                                                             \
    "A lower bound: an inlined function has no hooks, so its own time is in the function that "    \
    "holds it. cprof run --light tells the two apart."

// For a picture, in which the functions' values may have one of those two marks. Or NULL.
const char *own_time_legend(const struct function *function, uint32_t metric);

// The options that only some formats take.
enum format_option {
    FORMAT_LIMIT = 1 << 0, // and --sort
    FORMAT_PER_THREAD = 1 << 1,
    FORMAT_VIEW = 1 << 2,   // --view, and what only views take
    FORMAT_SOURCE = 1 << 3, // --no-source
    FORMAT_DEPTH = 1 << 4,
    FORMAT_EXCERPT = 1 << 5, // --since, --until, and --call with its --function
};

// What a writer tells the user beside its output.
struct export_notes {
    ARRAY(char *) sentences; // raw, and allocated
};

// The words with which another report reads the same profile. Each is quoted for a shell, and has
// a space before it.
struct repetition {
    const char *processes; // each --process
    const char *rest;      // the other filters, --symbols and the like; then the traces
    bool filters_calls;    // as a pack's timeline and watched calls do not allow
    bool reads_pipe;       // which is empty by now
};

// What the default report must fit, in columns and lines.
struct screen {
    int width, height;
};

struct export_options {
    uint32_t metric; // one that the profile has
    enum sort_key sort;
    size_t limit;        // of functions listed; 0 for the format's own
    size_t depth;        // of a tree; 0 for the view's own
    const char *filters; // as they were written, or NULL
    bool per_thread;
    int width; // in terminal columns
    struct screen screen;
    struct repetition repetition;
    bool colour, full_names, omits_source;
    bool keeps_arguments;           // the values of watched calls may be shown
    bool shows_inlined;             // --inlines
    double least_share;             // of the metric's total, from 0 to 1; negative if not asked for
    const struct view *view;        // NULL for the default
    const struct pattern *function; // that the view is about, or NULL
    struct excerpt_request excerpt;
    struct source_map source_map;
    struct export_notes *notes; // or NULL
    struct timeline *timeline;  // for a format or a view that streams it
    // For a format that `has_twin`: the same profile with the opposite of `shows_inlined`. It is
    // empty if no call was inlined, or if the filters leave nothing of it.
    struct profile *twin;
};

struct comparison;

typedef void exporter(struct writer *out, const struct profile *profile,
                      const struct export_options *options);

typedef void diff_exporter(struct writer *out, const struct comparison *comparison,
                           const struct export_options *options);

// Fails if the profile cannot be written in the format, and may add warnings to it.
typedef bool format_check(struct profile *profile, const struct export_options *options,
                          struct error *error);

struct format {
    const char *name;
    const char *extension;
    const char *summary;
    exporter *write;
    unsigned options;          // of enum format_option
    diff_exporter *write_diff; // in place of `write`, for a format of `diff`
    bool shows_warnings;
    bool shows_subtotals; // what each thread and rank has
    bool shows_watches;   // the durations and slow calls of watched functions, if there are any
    bool keeps_arguments; // it is for the user's own eyes; other formats need --keep-arguments
    bool is_binary;
    const char *other_files; // a pattern for the other names that its files go by, or NULL
    enum topic topic;        // whose tables it needs, or 0
    bool streams_timeline;
    bool has_twin;       // its reader can switch inlined frames on and off
    format_check *check; // or NULL
};

exporter export_text, export_json, export_csv, export_folded, export_flamegraph, export_html,
    export_pprof, export_callgrind, export_speedscope, export_dot, export_chrome, export_lcov;
format_check check_chrome, check_lcov;

// A thread's raw name as the root of its stacks: "worker (pid 12, tid 14)".
void write_thread_label(struct writer *writer, const struct profile *profile, uint32_t index);

// A sentence, after a space, on the part of `options->timeline` that is shown. None for the whole.
void describe_excerpt(struct writer *text, const struct export_options *options);

// Warnings for people to read, each as a paragraph after `label`.
void write_warnings(struct writer *writer, const char *const *warnings, size_t count,
                    const char *label, int width);

#endif
