// What the text views share: the header, how figures are written, and the notes on their marks.
#ifndef CPROF_TEXT_REPORT_H
#define CPROF_TEXT_REPORT_H

#include "analyzer/encode/layout.h"
#include "analyzer/export/format.h"
#include "analyzer/export/light.h"
#include "analyzer/model/labels.h"
#include "analyzer/text/table.h"
#include "analyzer/views/own_lines.h"
#include "analyzer/views/ranks.h"
#include "analyzer/views/summary.h"
#include "analyzer/views/waits.h"

// Each is explained under the report if it was used.
enum mark {
    MARK_DOUBT,
    MARK_PARTIAL,
    MARK_THROTTLED,
    MARK_JUMPS,
    MARK_JUMPS_OUT,
    MARK_INLINED,
    MARK_PARTIAL_CALLS,
    MARK_UNCOUNTED,
    MARK_COUNT
};

// The tables of the default view.
enum overview_table {
    OVERVIEW_FUNCTIONS,
    OVERVIEW_WAITS,
    OVERVIEW_LINES,
    OVERVIEW_CROSSINGS, // calls from code with hooks into code without
    OVERVIEW_TABLE_COUNT
};

struct overview_rows {
    size_t most;            // without --limit
    size_t shown, left_out; // as it was last written
};

struct report {
    struct writer *out;
    const struct profile *profile;
    const struct export_options *options;
    uint32_t metric;
    int64_t whole;        // the metric's sum
    bool shows_durations; // the metric is time or a part of it, and calls were timed
    bool is_light;
    bool is_brief;   // to fit a screen: it has fewer words, and all its notes come at the end
    bool is_cramped; // and brief: it also lacks empty lines at its end, and notes that only explain
    struct overview_rows overview[OVERVIEW_TABLE_COUNT];
    struct summary summary;
    struct rank_table ranks;
    struct wait_table waits;
    struct function_table functions; // in the order asked for; built unless the view needs none
    const char **sources;            // by function; NULL until a row needs it
    struct own_lines own_lines;      // zeroed until report_own_lines
    bool used_marks[MARK_COUNT], used_markers[LIGHT_MARKER_COUNT];
    ARRAY(const char *) notes;
    struct arena arena;
};

void report_write_header(struct report *report);
void report_write_ranks(struct report *report);   // its line of the header
void report_write_waiting(struct report *report); // likewise
void report_write_age(struct report *report);     // likewise

// Whether there is enough of it to show.
static inline bool report_has_waiting(const struct report *report)
{
    return report->waits.active_ns > 0 || report->waits.idle_ns > 0;
}

static inline const char *report_words(const struct report *report, const char *usual,
                                       const char *brief)
{
    return report->is_brief ? brief : usual;
}

// Text that lasts as long as the report.
#define report_format(report, ...) arena_format(&(report)->arena, __VA_ARGS__)

#define report_paragraph(report, label, ...)                                                       \
    write_paragraph((report)->out, label, report_format(report, __VA_ARGS__),                      \
                    (report)->options->width)

// A paragraph after an empty line.
#define report_remark(report, ...)                                                                 \
    (write_character((report)->out, '\n'), report_paragraph(report, "", __VA_ARGS__))

// Frees a writer in memory, and keeps its text as long as the report.
const char *report_keep(struct report *report, struct writer *text);

// A sentence for under the next table.
#define report_note(report, ...) array_append(&(report)->notes, report_format(report, __VA_ARGS__))

// Writes an empty line, the table and, unless the report is brief, the notes so far. Frees the
// table.
void report_write_table(struct report *report, struct table *table);

// Part of that, for where no table follows them.
void report_write_notes(struct report *report);

// The legend of each mark that was used. A brief report's notes come first.
void report_write_marks(struct report *report);

// The next command worth typing. The default view always has one. Another has one only to pick a
// process, or if the times that it has written are in doubt.
void report_write_next(struct report *report);

// How many of `count` rows to list: --limit, or else `usual`.
size_t report_limit(const struct report *report, size_t usual, size_t count);

// Whether --min-share leaves out a row with this much of the metric.
bool report_is_small(const struct report *report, int64_t value);

// Notes how many of `count` rows a limit left out, if any. `noun` may be NULL.
void report_note_more(struct report *report, size_t count, size_t limit, const char *noun);

// Notes the rows that a limit left out, and the metric that they hold.
void report_note_rest(struct report *report, int64_t count, const char *noun, const char *nouns,
                      int64_t value);

const char *report_name(const struct report *report, const struct function *function);

// For a sentence: with the fewest template arguments, unless full names were asked for.
const char *report_short_name(const struct report *report, const struct function *function);

// "parse.c:40"; else the module's name, or "".
const char *report_source(struct report *report, struct source source, uint32_t module);

// Likewise, but with an address where there is no line. `index` may be NONE.
const char *report_site(struct report *report, uint32_t index);

// "4711", or "4711, rank 2".
const char *report_process(struct report *report, const struct process *process);

// A path on one line, innermost first: "lex < parse < main".
const char *report_stack(struct report *report, uint32_t path);

// A row for a function, coloured by its share of the metric.
struct table_row report_row(struct report *report, const struct function *function, int64_t value);

enum style report_heat(const struct report *report, int64_t value);

// "Self"; but a function's own calls are just its calls.
const char *report_self_heading(const struct report *report);

// The heading of a column that some reports lack, or NULL.
const char *report_total_heading(const struct report *report);
const char *report_calls_heading(const struct report *report);
const char *report_stack_calls_heading(const struct report *report);
const char *report_duration_heading(const struct report *report, const char *heading);
const char *report_extreme_heading(const struct report *report, const char *heading);

// Notes that these columns are elapsed time, if the others are not.
void report_note_durations(struct report *report, const char *with_extremes);

// Cells. `function` may be NULL; it gives the marks that its figures need.
struct readable report_value(struct report *report, const struct function *function, int64_t value);
struct readable report_calls(struct report *report, const struct function *function, int64_t calls);
struct readable report_sum_of_calls(struct report *report, int64_t calls, bool is_partial);
struct readable report_share(const struct report *report, int64_t value);
struct readable report_self(struct report *report, const struct function_row *row);
struct readable report_total(struct report *report, const struct function_row *row);

// Whatever the report's metric. Empty for 0.
struct readable report_wait(struct report *report, const struct function *function,
                            int64_t nanoseconds);

// Empty if no call was timed.
struct readable report_duration(int64_t calls, int64_t nanoseconds);

// The same, for calls of the row's function.
struct readable report_duration_of(struct report *report, const struct function_row *row,
                                   int64_t calls, int64_t nanoseconds);

// Of one call: with ">" if a tail call may have cut it short, or else with "~" if it is doubtful.
struct readable report_call_duration(struct report *report, int64_t ns, bool is_cut,
                                     bool is_doubtful);
struct readable with_sign(char sign, struct readable number);

#endif
