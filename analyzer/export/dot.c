// The call graph of the heaviest functions, for Graphviz. Colour and the width of an arrow follow
// the total, and the size of a name follows the self value.
#include "analyzer/encode/layout.h"
#include "analyzer/encode/name_fitting.h"
#include "analyzer/export/format.h"
#include "analyzer/export/headline.h"
#include "analyzer/export/light.h"
#include "analyzer/model/labels.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/summary.h"

#include <limits.h>
#include <math.h>

// Graphviz takes minutes over a few hundred nodes, and nobody can read the result.
enum { DEFAULT_LIMIT = 60 };
enum { LONGEST_NAME = 48, LONGEST_HEADING = 140 };

struct graph_file {
    struct writer *out;
    const struct profile *profile;
    uint32_t metric;
    struct function_table functions;
    struct fitted_name *names; // by row of `functions`
    struct string_pool strings;
    size_t shown;
    int64_t whole;
};

// For a quoted label, in which Graphviz reads both backslashes and entities. Frees `visible`.
static void write_quoted(struct writer *out, struct writer *visible)
{
    for (const char *next = writer_text(visible); *next != '\0'; next++) {
        if (*next == '"' || *next == '\\')
            write_character(out, '\\');
        write_character(out, *next);
        if (*next == '&')
            write_string(out, "amp;");
    }
    writer_finish(visible);
}

static void write_heading_text(struct writer *out, const char *text, const char *end)
{
    struct writer fitted = {0};

    write_fitted(&fitted, text, LONGEST_HEADING, KEEP_START);
    write_quoted(out, &fitted);
    write_string(out, end);
}

static bool shows_bound(const struct graph_file *file, enum bound bound)
{
    for (size_t index = 0; index < file->shown; index++) {
        if (function_bound(file->functions.rows[index].function, file->metric) == bound)
            return true;
    }
    return false;
}

static void write_heading(struct graph_file *file, const char *filters)
{
    struct headline headline = headline_of_profile(file->profile, file->metric, filters);

    write_string(file->out, "  graph [fontname=Helvetica, labelloc=t, labeljust=l, label=\"");
    write_heading_text(file->out, headline.title, "\\l");
    array_each(fact, &headline.facts)
        write_heading_text(file->out, *fact, fact == &array_last(&headline.facts) ? "\\l" : "; ");
    if (file->shown < file->functions.count)
        write_format(file->out, "%zu of %zu functions; --limit 0 shows all.\\l", file->shown,
                     file->functions.count);
    if (shows_bound(file, BOUND_INLINED))
        write_heading_text(file->out, "> " INLINED_LEGEND, "\\l");
    if (shows_bound(file, BOUND_JUMPS_OUT))
        write_heading_text(file->out, "> " JUMPS_OUT_LEGEND, "\\l");
    if (summarize(file->profile).partial_calls > 0) {
        write_string(file->out, "> ");
        write_heading_text(file->out, partial_calls_legend(file->profile), "\\l");
    }
    for (size_t index = 0; index < headline.warning_count && index < MOST_WARNINGS_SHOWN; index++)
        write_heading_text(file->out, headline.warnings[index], "\\l");
    write_string(file->out, "\"];\n");
    headline_free(&headline);
}

static double share_of(const struct graph_file *file, int64_t value)
{
    return fmin((double)value / (double)amount_max(file->whole, 1), 1);
}

static void write_figure(struct graph_file *file, const char *before, int64_t value)
{
    write_format(file->out, "%s%s (%s)", before,
                 readable_value(file->profile, file->metric, value).text,
                 readable_share(value, file->whole).text);
}

static void write_calls(struct graph_file *file, const struct function *callee, int64_t calls)
{
    if (calls_are_known(callee, calls) && light_marker_of(callee) == NONE)
        write_format(file->out, "\\n%s%s %s", calls_are_lower_bound(callee) ? ">" : "",
                     readable_count(calls).text, plural(calls, "call", "calls"));
}

static void write_node(struct graph_file *file, size_t index)
{
    const struct function_row *row = &file->functions.rows[index];
    int64_t self = row->self[file->metric], total = row->total[file->metric];
    const char *self_label = function_bound(row->function, file->metric) != BOUND_NONE ? "\\nself >"
                             : row_is_doubtful(row, file->metric)                      ? "\\nself ~"
                                                                                       : "\\nself ";
    bool total_is_low = row_total_bound(row, file->metric) != BOUND_NONE;
    struct writer name = {0};

    write_format(file->out, "  \"%zu\" [label=\"", index);
    write_string(&name, file->names[index].text);
    write_quoted(file->out, &name);
    if (!metric_is_of_pairs(file->profile, file->metric)) {
        write_figure(file, self_label, self);
        write_figure(file, total_is_low ? "\\ntotal >" : "\\ntotal ", total);
    }
    write_calls(file, row->function, row->calls);
    write_format(file->out, "\", fontsize=%.0f, fillcolor=\"0.06 %.2f 1\"];\n",
                 10 + 20 * sqrt(share_of(file, self)), 0.65 * share_of(file, total));
}

static void write_arrows(struct graph_file *file)
{
    struct call_table calls = call_table_of(file->profile, &file->functions, file->metric);
    struct call_row pair;

    for (size_t next = 0; next < calls.rows.count;) {
        next += call_table_pair(&calls, &file->functions, next, &pair);
        if (pair.caller >= file->shown || pair.callee >= file->shown)
            continue;

        const struct function *callee = file->functions.rows[pair.callee].function;

        write_format(file->out, "  \"%u\" -> \"%u\" [label=\" ", pair.caller, pair.callee);
        if (!metric_is_of_pairs(file->profile, file->metric))
            write_format(file->out, "%s%s",
                         function_bound(callee, file->metric) != BOUND_NONE ? ">" : "",
                         readable_value(file->profile, file->metric, pair.total).text);
        write_calls(file, callee, pair.calls);
        write_format(file->out, "\", penwidth=%.1f];\n", 1 + 4 * share_of(file, pair.total));
    }
    call_table_free(&calls);
}

static void name_nodes(struct graph_file *file, bool full_names)
{
    file->names = memory_allocate(file->shown, sizeof *file->names);
    for (size_t index = 0; index < file->shown; index++) {
        const struct function *function = file->functions.rows[index].function;

        file->names[index] =
            full_names ? (struct fitted_name){.name = function_label(function), .room = INT_MAX}
                       : (struct fitted_name){.name = function_short_label(function),
                                              .room = LONGEST_NAME};
    }
    fit_names(file->names, file->shown, FIT_FUNCTIONS, &file->strings);
}

void export_dot(struct writer *out, const struct profile *profile,
                const struct export_options *options)
{
    struct graph_file file = {.out = out,
                              .profile = profile,
                              .metric = options->metric,
                              .shown = options->limit ? options->limit : DEFAULT_LIMIT};

    file.functions = function_table_of(profile);
    function_table_sort(&file.functions, profile, file.metric,
                        options->sort == SORT_DEFAULT ? SORT_TOTAL : options->sort);
    file.shown = file.shown < file.functions.count ? file.shown : file.functions.count;
    file.whole = sum_of_metric(profile, file.metric);
    name_nodes(&file, options->full_names);

    write_string(out, "digraph calls {\n"
                      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n"
                      "  edge [color=gray45, fontname=Helvetica, fontsize=10];\n");
    write_heading(&file, options->filters);
    for (size_t index = 0; index < file.shown; index++)
        write_node(&file, index);
    write_arrows(&file);
    write_string(out, "}\n");

    function_table_free(&file.functions);
    free(file.names);
    string_pool_free(&file.strings);
}
