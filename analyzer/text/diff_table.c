// The table of a comparison's text report.
#include "analyzer/export/diff_format.h"
#include "analyzer/text/view.h"

enum { DEFAULT_LIMIT = 20 };

struct listing {
    struct report *report;
    const struct comparison *comparison;
    struct table table;
    int64_t shown, hidden, hidden_changes;
    bool has_noise, has_partial_calls;
};

static void add_cell(struct listing *listing, struct readable text, bool is_noise)
{
    listing->has_noise |= is_noise;
    table_add_cell(&listing->table, (is_noise ? with_sign('~', text) : text).text);
}

static void add_delta(struct listing *listing, uint32_t metric, const struct change *change)
{
    add_cell(listing, readable_delta(listing->comparison, metric, change_delta(change)),
             change->verdict == VERDICT_NOISE);
}

static struct table_row row_for(struct listing *listing, const struct function *function,
                                struct source source)
{
    return (struct table_row){.name = report_name(listing->report, function),
                              .note = report_source(listing->report, source, NONE)};
}

static void add_origin(struct listing *listing, const struct compared_function *function)
{
    const struct function *holder = origin_function(listing->comparison, function);
    struct compared_line line = function->origin.line;

    if (!holder)
        return;

    struct table_row row = row_for(listing, holder, line.source);

    if (line.side == SIDE_OLD && line.source.file)
        row.lead = "old ";
    row.prefix = function->origin.callee == NONE ? "  in " : "  from ";
    row.name_style = STYLE_FAINT;
    table_add_row(&listing->table, row);
}

static void add_ratio(struct listing *listing, const struct compared_function *function)
{
    if (function->presence == PRESENCE_BOTH)
        add_cell(listing, readable_ratio(&function->total),
                 function->total.verdict == VERDICT_NOISE);
    else
        table_add_cell(&listing->table, presence_names[function->presence]);
}

static void add_calls(struct listing *listing, const struct compared_function *function)
{
    const struct change *calls = &function->calls;

    if (!function_has_calls(function)) {
        table_add_cell(&listing->table, "-");
    } else if (function->has_partial_calls && calls->verdict == VERDICT_UNKNOWN) {
        struct readable delta =
            readable_delta(listing->comparison, METRIC_CALLS, change_delta(calls));

        listing->has_partial_calls = true;
        table_add_cell(&listing->table, with_sign('?', delta).text);
    } else {
        add_delta(listing, METRIC_CALLS, calls);
    }
}

static void add_function(struct listing *listing, const struct compared_function *function)
{
    uint32_t metric = listing->comparison->metric;
    double own = (double)amount_round(function->own);
    struct table_row row = row_for(listing, function->function, function->function->source);

    if (function->is_cause)
        row.figure_style = own > 0 ? STYLE_RED : STYLE_GREEN;
    table_add_row(&listing->table, row);
    add_cell(listing, readable_delta(listing->comparison, metric, own),
             function->own_verdict == VERDICT_NOISE);
    add_delta(listing, metric, &function->self);
    add_delta(listing, metric, &function->total);
    add_ratio(listing, function);
    add_calls(listing, function);
    add_origin(listing, function);
}

// Unless a limit was asked for, only what changed is listed.
static void add_functions(struct listing *listing)
{
    size_t limit = listing->report->options->limit;

    array_each(index, &listing->comparison->ranking) {
        const struct compared_function *function = &listing->comparison->functions.items[*index];
        bool has_changed = function->is_cause || function_verdict(function) >= VERDICT_UNKNOWN;

        if (!is_large_enough(listing->comparison, function, listing->report->options))
            continue;
        if (limit ? (size_t)listing->shown < limit
                  : has_changed && listing->shown < DEFAULT_LIMIT) {
            add_function(listing, function);
            listing->shown++;
        } else {
            listing->hidden++;
            listing->hidden_changes += has_changed;
        }
    }
}

static void write_footer(struct report *report, const struct listing *listing)
{
    write_character(report->out, '\n');
    report_paragraph(
        report, "Cause: ",
        "the part of the change that starts in the function's own code, or in calls to "
        "it that were added or removed. A library's function has all that the library does below "
        "it. Most of it is from the line under the row.");
    if (lacks_line_of_cause(listing->comparison))
        report_paragraph(report, "", "%s", NO_LINES_LEGEND);
    if (listing->has_noise)
        report_paragraph(report, "~ ", "Within the noise.");
    if (listing->has_partial_calls)
        report_paragraph(
            report, "? ",
            "A change between lower bounds: not all of the function's calls were counted.");
    if (listing->hidden > 0)
        report_paragraph(report, "", "%s more %s, of which %s changed; --limit 0 shows all.",
                         readable_count(listing->hidden).text,
                         plural(listing->hidden, "function", "functions"),
                         readable_count(listing->hidden_changes).text);
}

void write_diff_table(struct report *report, const struct comparison *comparison)
{
    const struct table_column columns[] = {
        {"Cause", 0},
        {comparison->metric == METRIC_CALLS ? NULL : "Self", 4},
        {comparison->is_light && comparison->metric == METRIC_CALLS ? NULL : "Total", 1},
        {"%", 3},
        {comparison->lacks_hooks ? NULL : "Calls", 2}};
    struct listing listing = {report, comparison, .table = table_of(columns, "Function", "Source")};

    add_functions(&listing);
    if (listing.shown == 0) {
        report_remark(report, "No significant change in any function; --limit 0 shows them all.");
        return;
    }
    report_write_table(report, &listing.table);
    write_footer(report, &listing);
}
