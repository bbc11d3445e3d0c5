// Each chosen function, then the sites that call it and the sites at which it calls.
#include "analyzer/views/callers.h"
#include "analyzer/base/graph.h"
#include "analyzer/text/view.h"

enum { USUAL_FUNCTIONS = 5, USUAL_SITES = 10 };

enum direction { INWARD, OUTWARD, DIRECTION_COUNT };

struct listing {
    struct report *report;
    struct table table;
    struct call_table calls;
    struct graph sites[DIRECTION_COUNT]; // from a function's row to its rows in `calls`
    struct lead *leads;                  // by function
    bool has_time_without_calls;
};

static void index_sites(struct listing *listing, enum direction direction)
{
    ARRAY(struct arc) arcs = {0};

    for (uint32_t index = 0; index < listing->calls.rows.count; index++) {
        const struct call_row *row = &listing->calls.rows.items[index];
        uint32_t function = direction == INWARD ? row->callee : row->caller;

        if (function != NONE)
            array_append(&arcs, (struct arc){function, index});
    }
    graph_build(&listing->sites[direction], listing->report->functions.count, arcs.items,
                arcs.count);
    array_free(&arcs);
}

static void add_durations(struct listing *listing, const struct function_row *callee, int64_t calls,
                          int64_t min_ns, int64_t mean_ns, int64_t max_ns)
{
    const int64_t durations[] = {min_ns, mean_ns, max_ns};

    for (size_t index = 0; index < COUNT_OF(durations); index++)
        table_add_cell(&listing->table,
                       report_duration_of(listing->report, callee, calls, durations[index]).text);
}

static void add_site(struct listing *listing, const struct figures *figures, const char *prefix)
{
    struct report *report = listing->report;
    struct table *table = &listing->table;
    const struct call_row *row = &listing->calls.rows.items[figures->index];
    const struct function *callee = report->functions.rows[row->callee].function;
    bool is_counted_elsewhere =
        report->is_light && row->calls == 0 && !callee->is_uncounted && !callee->is_marker;

    listing->has_time_without_calls |= is_counted_elsewhere;
    table_add_row(table, (struct table_row){.prefix = prefix,
                                            .name = figures->name,
                                            .note = report_site(report, row->site),
                                            .figure_style = report_heat(report, figures->total)});
    table_add_cell(table, report_value(report, callee, figures->total).text);
    table_add_cell(table, report_share(report, figures->total).text);
    table_add_cell(table, "");
    table_add_cell(table,
                   is_counted_elsewhere ? "" : report_calls(report, callee, row->calls).text);
    add_durations(listing, &report->functions.rows[row->callee], row->calls, row->min_ns,
                  row->mean_ns, row->max_ns);
}

static void add_sites(struct listing *listing, uint32_t function, enum direction direction)
{
    struct report *report = listing->report;
    const struct graph *sites = &listing->sites[direction];
    const char *prefix = direction == INWARD ? " from " : "   to ";
    ARRAY(struct figures) rows = {0};

    for (size_t next = sites->starts[function]; next < sites->starts[function + 1]; next++) {
        const struct call_row *row = &listing->calls.rows.items[sites->targets[next]];
        uint32_t other = direction == INWARD ? row->caller : row->callee;
        const char *name = other == NONE
                               ? "(no caller)"
                               : report_name(report, report->functions.rows[other].function);

        array_append(&rows, (struct figures){name, 0, row->total, row->calls, row->mean_ns,
                                             row->max_ns, sites->targets[next]});
    }
    figures_sort(rows.items, rows.count, sizeof *rows.items, report->options->sort, SORT_TOTAL);

    size_t shown = report_limit(report, USUAL_SITES, rows.count);

    for (size_t index = 0; index < shown; index++)
        add_site(listing, &rows.items[index], prefix);
    if (shown < rows.count)
        table_add_row(&listing->table, (struct table_row){.prefix = prefix,
                                                          .name = report_format(report, "%zu more",
                                                                                rows.count - shown),
                                                          .name_style = STYLE_FAINT});
    array_free(&rows);
}

static void add_function(struct listing *listing, uint32_t function)
{
    struct report *report = listing->report;
    struct table *table = &listing->table;
    const struct function_row *row = &report->functions.rows[function];
    struct table_row heading = report_row(report, row->function, 0);
    uint32_t index = row->function - report->profile->functions.items;

    if (report_own_lines(report)->is_library_function[index])
        heading = row_with_place(
            heading, report_lead(report, index, listing->leads[index], row->self[report->metric]));
    heading.figure_style = heading.name_style = STYLE_BOLD;
    if (table->rows.count > 0)
        table_add_row(table, (struct table_row){0});
    table_add_row(table, heading);
    table_add_cell(table, report_total(report, row).text);
    table_add_cell(table, report_share(report, row->total[report->metric]).text);
    table_add_cell(table, report_self(report, row).text);
    table_add_cell(table, report_calls(report, row->function, row->calls).text);
    add_durations(listing, row, row->calls, row->min_ns, row->mean_ns, row->max_ns);
    add_sites(listing, function, INWARD);
    add_sites(listing, function, OUTWARD);
}

void view_callers(struct report *report)
{
    const struct table_column columns[] = {
        {report_total_heading(report), 0},
        {"%", TABLE_DROP_FIRST},
        {report->metric == METRIC_CALLS ? NULL : "Self", 1},
        {profile_lacks_hooks(report->profile) ? NULL : "Calls", 0},
        {report_extreme_heading(report, "Min"), 4},
        {report_duration_heading(report, "Mean"), 2},
        {report_extreme_heading(report, "Max"), 3},
    };
    struct listing listing = {.report = report, .table = table_of(columns, "Function", "Source")};
    struct selection selection = select_functions(report, USUAL_FUNCTIONS, false);

    listing.calls = call_table_of(report->profile, &report->functions, report->metric);
    listing.leads = leads_of(report_own_lines(report), report->metric);
    index_sites(&listing, INWARD);
    index_sites(&listing, OUTWARD);
    array_each(row, &selection.rows)
        add_function(&listing, *row);
    if (listing.has_time_without_calls)
        report_note(report, "A row without a count has only samples: its calls are in another row, "
                            "as after a tail call or a filter, or came before the recording.");
    report_note_durations(report, "Min, Mean and Max");
    report_write_table(report, &listing.table);

    graph_free(&listing.sites[INWARD]);
    graph_free(&listing.sites[OUTWARD]);
    call_table_free(&listing.calls);
    free(listing.leads);
    array_free(&selection.rows);
}
