// Each chosen function's source, with its figures beside the lines.
#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "analyzer/text/view.h"
#include "analyzer/views/annotations.h"
#include "analyzer/views/source_extent.h"
#include "analyzer/views/source_search.h"

#include <string.h>

enum { USUAL_FUNCTIONS = 3, TAB_WIDTH = 8 };

// A line of inlined code is listed if it has this much of the function's total, or makes calls.
enum { LEAST_INLINED_PERCENT = 1 };

#define DOUBT_MARK "(may not fit) "

struct listing {
    struct report *report;
    struct table table;
    struct source_search search;
    struct map noted;   // the remarks on files that have been made
    uint32_t module;    // of the function
    struct source last; // the line listed last
    struct lead *leads; // by function of the profile
};

static struct found_source open_file(struct listing *listing, const char *file, uint32_t module)
{
    struct found_source found = source_find(&listing->search, file, module);
    size_t noted = listing->noted.count;

    if (found.remark && map_number(&listing->noted, (uintptr_t)found.remark, 0) == noted)
        report_note(listing->report, "%s%s", found.text->bytes ? "" : "No source: ", found.remark);
    return found;
}

// The file's name, where it changes, or the mark of a gap.
static void add_heading(struct listing *listing, struct source next, struct found_source found)
{
    const char *name = "...";

    if (listing->last.file != next.file)
        name = report_format(listing->report, "%s%s",
                             found.text->bytes && found.remark ? DOUBT_MARK : "", found.path);
    else if (listing->last.line + 1 == next.line || !found.text->bytes)
        return;
    table_add_row(&listing->table, (struct table_row){.name = name, .name_style = STYLE_FAINT});
}

static void add_value(struct listing *listing, const struct function *bounded, int64_t value)
{
    table_add_cell(&listing->table,
                   value ? report_value(listing->report, bounded, value).text : "");
}

static void add_line(struct listing *listing, const struct annotation *row)
{
    struct table *table = &listing->table;
    enum style heat =
        report_heat(listing->report, amount_max(amount_sum(row->self, row->inlined), row->callees));
    struct found_source found = open_file(listing, row->source.file, listing->module);
    struct writer code = {0};

    add_heading(listing, row->source, found);
    write_untabbed(&code, source_line_at(found.text, row->source.line), TAB_WIDTH);
    table_add_row(table, (struct table_row){.name = report_keep(listing->report, &code),
                                            .figure_style = heat,
                                            .name_style = heat});
    add_value(listing, NULL, row->self);
    add_value(listing, NULL, row->inlined);
    add_value(listing, row->low_callee, row->callees);
    table_add_cell(
        table,
        row->calls ? report_sum_of_calls(listing->report, row->calls, row->lacks_calls).text : "");
    table_add_cell(table, arena_format(&table->arena, "%u", row->source.line));
    listing->last = row->source;
}

static bool is_in_body(const struct annotation *row, const char *file, struct line_range body)
{
    return row->source.file == file && row->source.line >= body.first &&
           row->source.line <= body.last;
}

// Lists all the function's own lines, and returns their range. Without its text, those are the
// lines with figures from its definition on.
static struct line_range add_body(struct listing *listing, struct source definition,
                                  const struct annotation *rows, size_t count)
{
    const struct source_text *text = open_file(listing, definition.file, listing->module).text;
    struct line_range body = text->bytes ? source_extent(text, definition.line)
                                         : (struct line_range){definition.line, UINT32_MAX};
    int64_t next = body.first, last = amount_min(body.last, (int64_t)text->lines.count);

    for (const struct annotation *row = rows; row < rows + count; row++) {
        if (!is_in_body(row, definition.file, body))
            continue;
        for (; next < row->source.line && next <= last; next++)
            add_line(listing, &(struct annotation){.source = {definition.file, next}});
        add_line(listing, row);
        next = (int64_t)row->source.line + 1;
    }
    for (; next <= last; next++)
        add_line(listing, &(struct annotation){.source = {definition.file, next}});
    return body;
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

// Of a function's self value. One that has none is led to by its total, which has no exact share,
// as recursive calls overlap.
static struct lead *find_leads(struct report *report)
{
    const struct profile *profile = report->profile;
    const struct own_lines *lines = report_own_lines(report);
    uint32_t *functions = memory_allocate(profile->paths.count, sizeof *functions);

    array_each(path, &profile->paths)
        functions[path - profile->paths.items] = path->function;

    struct lead *leads = leads_of(lines, report->metric);
    struct lead *of_totals =
        leads_of_groups(lines, report->metric, functions, profile->functions.count);

    for (size_t function = 0; function < profile->functions.count; function++) {
        if (leads[function].value == 0)
            leads[function].line = of_totals[function].line;
    }
    free(of_totals);
    free(functions);
    return leads;
}

// For a library's function, the user's line that leads to it.
static void write_lead(struct listing *listing, const struct function_row *row)
{
    struct report *report = listing->report;
    const struct profile *profile = report->profile;
    uint32_t function = row->function - profile->functions.items;

    if (!report_own_lines(report)->is_library_function[function])
        return;
    listing->leads = listing->leads ?: find_leads(report);

    struct lead lead = listing->leads[function];

    if (lead.line.site == NONE)
        return;

    const struct site *site = &profile->sites.items[lead.line.site];
    int64_t self = report->metric == METRIC_CALLS ? row->calls : row->self[report->metric];
    const char *share = report_lead(report, function, lead, self).lead;
    const char *subject = !share                           ? "It is reached"
                          : report->metric == METRIC_CALLS ? "Its calls are"
                                                           : "Its self value is";
    const struct function *owner = &profile->functions.items[lead.line.function];
    const char *place = owner == row->function
                            ? ""
                            : report_format(report, ", in %s", report_short_name(report, owner));
    struct found_source found = open_file(listing, site->source.file, site->module);
    const char *line = source_line_at(found.text, site->source.line);
    struct writer code = {0};

    write_paragraph(report->out, "",
                    report_format(report, "%s %s%s%s", subject, share ?: "from ",
                                  report_site(report, lead.line.site), place),
                    report->options->width);
    write_untabbed(&code, line + strspn(line, " \t"), TAB_WIDTH);
    if (code.bytes.count > 0)
        write_labelled_line(report->out, found.remark ? "    " DOUBT_MARK : "    ",
                            writer_text(&code), report->options->width);
    writer_finish(&code);
}

static void write_function(struct listing *listing, const struct function_row *function,
                           const struct annotation *rows, size_t count)
{
    struct report *report = listing->report;
    struct source definition = function->function->source;
    struct line_range body = {0};
    int64_t least = function->total[report->metric] / 100 * LEAST_INLINED_PERCENT;
    struct table_column columns[] = {{NULL, 0},
                                     {NULL, 2},
                                     {report_total_heading(report) ? "Callees" : NULL, 0},
                                     {profile_lacks_hooks(report->profile) ? NULL : "Calls", 1},
                                     {"Line", 0}};

    write_title(report, function);
    write_lead(listing, function);
    if (!definition.file && count == 0) {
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
    listing->last = (struct source){0};
    listing->module = function->function->module;
    if (definition.file)
        body = add_body(listing, definition, rows, count);
    for (const struct annotation *row = rows; row < rows + count; row++) {
        if (!is_in_body(row, definition.file, body) &&
            (row->calls || annotation_value(row) >= least))
            add_line(listing, row);
    }
    report_write_table(report, &listing->table);
}

void view_source(struct report *report)
{
    struct selection selection =
        select_functions(report, USUAL_FUNCTIONS, !report->options->function);
    const char *rest = report->notes.count ? report->notes.items[--report->notes.count] : NULL;
    struct listing listing = {
        .report = report, .search = source_search_of(report->profile, report->options->source_map)};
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
    source_search_free(&listing.search);
    map_free(&listing.noted);
    free(listing.leads);
    array_free(&annotations.rows);
    array_free(&selection.rows);
}
