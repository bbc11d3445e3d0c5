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

static void add_caller(struct listing *listing, const struct compared_function *function)
{
    const struct function *caller = calling_cause(listing->comparison, function);

    if (!caller)
        return;

    struct table_row row =
        row_for(listing, caller, listing->comparison->stacks.items[function->cause].site);

    row.prefix = "  from ";
    row.name_style = STYLE_FAINT;
    table_add_row(&listing->table, row);
}

static void add_function(struct listing *listing, const struct compared_function *function)
{
    uint32_t metric = listing->comparison->metric;
    double own = (double)amount_round(function->own);
    bool is_cause = function_is_cause(function);
    struct table_row row = row_for(listing, function->function, function->function->source);
    struct readable ratio = !function->sides[SIDE_OLD]   ? (struct readable){"new"}
                            : !function->sides[SIDE_NEW] ? (struct readable){"vanished"}
                                                         : readable_ratio(&function->total);

    if (is_cause)
        row.figure_style = own > 0 ? STYLE_RED : STYLE_GREEN;
    table_add_row(&listing->table, row);
    add_cell(listing, readable_delta(listing->comparison, metric, own), !is_cause && own != 0);
    add_delta(listing, metric, &function->self);
    add_delta(listing, metric, &function->total);
    add_cell(listing, ratio,
             function->total.verdict == VERDICT_NOISE && function->sides[SIDE_OLD] &&
                 function->sides[SIDE_NEW]);
    if (function->has_partial_calls && function->calls.verdict == VERDICT_UNKNOWN) {
        listing->has_partial_calls = true;
        add_cell(listing,
                 with_sign('?', readable_delta(listing->comparison, METRIC_CALLS,
                                               change_delta(&function->calls))),
                 false);
    } else if (function->has_partial_calls && function->calls.values[SIDE_NEW] == 0) {
        add_cell(listing, (struct readable){"-"}, false);
    } else {
        add_delta(listing, METRIC_CALLS, &function->calls);
    }
    add_caller(listing, function);
}

// Unless a limit was asked for, only what changed is listed.
static void add_functions(struct listing *listing)
{
    size_t limit = listing->report->options->limit;

    array_each(index, &listing->comparison->ranking) {
        const struct compared_function *function = &listing->comparison->functions.items[*index];
        bool has_changed = function_verdict(function) >= VERDICT_UNKNOWN;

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
        "it that were added or removed; most of those are from the line below it.");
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
