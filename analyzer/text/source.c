// Each chosen function's source, with its figures beside the lines.
#include "analyzer/encode/layout.h"
#include "analyzer/text/view.h"
#include "analyzer/views/annotations.h"

#include <string.h>

enum { USUAL_FUNCTIONS = 3, CONTEXT_LINES = 3, TAB_WIDTH = 8 };

// A line of inlined code is listed if it has this much of the function's total, or makes calls.
enum { LEAST_INLINED_PERCENT = 1 };

struct listing {
    struct report *report;
    struct table table;
    struct map file_index;
    ARRAY(struct source_text) files; // zeroed for one that cannot be read
    const char *file;                // of the last line listed
    uint32_t line;
};

static const struct source_text *open_file(struct listing *listing, const char *file)
{
    struct report *report = listing->report;
    uint32_t *slot = map_slot(&listing->file_index, (uintptr_t)file, 0);

    if (*slot == NONE) {
        struct source_text text;
        struct error error = {0};

        if (!source_text_read(&text, file, report->options->source_map, &error))
            report_note(report, "No source: %s", error.message);
        else if (strcmp(text.path, file) == 0 &&
                 text.modified_unix_ns > report->profile->processes.items[0].start_unix_ns)
            report_note(report, "%s changed after the run, so its lines may have moved.", file);
        error_free(&error);
        *slot = array_append(&listing->files, text);
    }
    return &listing->files.items[*slot];
}

static const char *line_text(struct listing *listing, struct source source)
{
    const struct source_text *text = open_file(listing, source.file);
    struct writer expanded = {0};

    if (source.line == 0 || source.line > text->lines.count)
        return "";
    for (const char *next = text->lines.items[source.line - 1]; *next != '\0'; next++) {
        if (*next == '\t')
            write_spaces(&expanded, TAB_WIDTH - (int)(expanded.bytes.count % TAB_WIDTH));
        else
            write_character(&expanded, *next);
    }
    return report_keep(listing->report, &expanded);
}

static void add_value(struct listing *listing, int64_t value)
{
    table_add_cell(&listing->table, value ? report_value(listing->report, NULL, value).text : "");
}

static void add_line(struct listing *listing, const struct annotation *row)
{
    struct table *table = &listing->table;
    enum style heat =
        report_heat(listing->report, amount_max(amount_sum(row->self, row->inlined), row->callees));
    bool skips_text = listing->line + 1 != row->source.line &&
                      open_file(listing, row->source.file)->lines.count > 0;

    if (listing->file != row->source.file || skips_text) {
        const char *name = listing->file == row->source.file ? "..." : row->source.file;

        table_add_row(table, (struct table_row){.name = name, .name_style = STYLE_FAINT});
    }
    table_add_row(table, (struct table_row){.name = line_text(listing, row->source),
                                            .figure_style = heat,
                                            .name_style = heat});
    add_value(listing, row->self);
    add_value(listing, row->inlined);
    add_value(listing, row->callees);
    table_add_cell(
        table,
        row->calls ? report_sum_of_calls(listing->report, row->calls, row->lacks_calls).text : "");
    table_add_cell(table, arena_format(&table->arena, "%u", row->source.line));
    listing->file = row->source.file;
    listing->line = row->source.line;
}

static bool ends_function(const struct source_text *text, uint32_t line)
{
    return text->lines.items[line - 1][0] == '}';
}

// The lines from `first` to `last` that exist and are not listed yet.
static void add_context(struct listing *listing, const char *file, int64_t first, int64_t last)
{
    first = amount_max(first, listing->file == file ? (int64_t)listing->line + 1 : 1);
    last = amount_min(last, open_file(listing, file)->lines.count);
    for (int64_t line = first; line <= last; line++) {
        if (line > 1 && listing->file == file && listing->line == line - 1 &&
            ends_function(open_file(listing, file), listing->line))
            return;
        add_line(listing, &(struct annotation){.source = {file, line}});
    }
}

static bool is_in_body(const struct annotation *row, const struct function *function)
{
    return row->source.file == function->source.file && row->source.line >= function->source.line;
}

// Debug information does not say where a function ends, so the listing ends near its last figure.
static void add_body(struct listing *listing, const struct function *function,
                     const struct annotation *rows, size_t count)
{
    const char *file = function->source.file;
    int64_t previous = function->source.line;

    for (const struct annotation *row = rows; row < rows + count; row++) {
        int64_t line = row->source.line;

        if (!is_in_body(row, function))
            continue;
        add_context(listing, file, previous, amount_min(previous + CONTEXT_LINES, line - 1));
        add_context(listing, file, amount_max(line - CONTEXT_LINES, previous), line - 1);
        add_line(listing, row);
        previous = line;
    }
    add_context(listing, file, previous, previous + CONTEXT_LINES);
}

static void write_title(struct report *report, const struct function_row *row)
{
    const struct export_options *options = report->options;
    const struct function *function = row->function;

    write_character(report->out, '\n');
    style_begin(report->out, STYLE_BOLD, options->colour);
    write_fitted_name(report->out, report_name(report, function),
                      options->full_names ? INT32_MAX : options->width);
    style_end(report->out, STYLE_BOLD, options->colour);
    if (metric_is_of_pairs(report->profile, report->metric)) {
        report_remark(report, "Calls %s (%s)", report_self(report, row).text,
                      report_share(report, row->calls).text);
        return;
    }
    report_remark(
        report, "Self %s (%s), total %s (%s), calls %s", report_self(report, row).text,
        report_share(report, row->self[report->metric]).text, report_total(report, row).text,
        report_share(report, row->total[report->metric]).text,
        calls_are_known(function, row->calls) ? report_calls(report, function, row->calls).text
                                              : "not counted");
}

static void write_function(struct listing *listing, const struct function_row *function,
                           const struct annotation *rows, size_t count)
{
    struct report *report = listing->report;
    int64_t least = function->total[report->metric] / 100 * LEAST_INLINED_PERCENT;
    struct table_column columns[] = {{NULL, 0},
                                     {NULL, 2},
                                     {report_total_heading(report) ? "Callees" : NULL, 0},
                                     {profile_lacks_hooks(report->profile) ? NULL : "Calls", 1},
                                     {"Line", 0}};

    write_title(report, function);
    if (!function->function->source.file && count == 0) {
        report_paragraph(report, "", "It has no source lines: %s.",
                         function->function->kind == FUNCTION_NATIVE ? "it was not compiled with -g"
                                                                     : "the program named it");
        return;
    }
    for (const struct annotation *row = rows; row < rows + count; row++) {
        columns[0].heading = row->self ? "Self" : columns[0].heading;
        columns[1].heading = row->inlined ? "Inlined" : columns[1].heading;
    }
    listing->table = table_of(columns, "Source", NULL);
    listing->table.has_plain_names = true;
    listing->file = NULL;
    if (function->function->source.file)
        add_body(listing, function->function, rows, count);
    for (const struct annotation *row = rows; row < rows + count; row++) {
        if (!is_in_body(row, function->function) &&
            (row->calls || amount_sum(amount_sum(row->self, row->inlined), row->callees) >= least))
            add_line(listing, row);
    }
    report_write_table(report, &listing->table);
}

void view_source(struct report *report)
{
    struct selection selection =
        select_functions(report, USUAL_FUNCTIONS, !report->options->function);
    const char *rest = report->notes.count ? report->notes.items[--report->notes.count] : NULL;
    struct listing listing = {.report = report};
    struct annotations annotations =
        annotations_of(report->profile, &report->functions, report->metric);
    size_t first = 0, end = 0;

    array_each(row, &selection.rows) {
        for (; end < annotations.rows.count && annotations.rows.items[end].function <= *row; end++)
            first = annotations.rows.items[end].function < *row ? end + 1 : first;
        write_function(&listing, &report->functions.rows[*row],
                       end > first ? &annotations.rows.items[first] : &(struct annotation){0},
                       end - first);
        first = end;
    }
    if (rest) {
        report_remark(report, "%s", rest);
    }
    array_each(text, &listing.files)
        source_text_free(text);
    array_free(&listing.files);
    map_free(&listing.file_index);
    array_free(&annotations.rows);
    array_free(&selection.rows);
}
