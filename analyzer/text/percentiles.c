// Each function's p50, p90 and p99.
#include "analyzer/text/timeline.h"

enum { USUAL_FUNCTIONS = 20 };

static void add_row(struct report *report, struct table *table, const struct distribution *row)
{
    static const int percents[] = {0, 50, 90, 99, 100};
    const struct function *function = &report->profile->functions.items[row->figures.index];
    int64_t calls = amount_sum(row->figures.calls, row->sums->short_calls);

    table_add_row(table, (struct table_row){
                             .name = report_name(report, function),
                             .note = report_source(report, function->source, function->module),
                         });
    table_add_cell(table, report_calls(report, function, calls).text);
    table_add_cell(
        table, row->sums->unknown_calls > 0 ? readable_count(row->sums->unknown_calls).text : "");
    for (size_t index = 0; index < COUNT_OF(percents); index++)
        table_add_cell(table, report_percentile(report, row, percents[index]).text);
}

static void write_notes(struct report *report, const struct duration_table *durations, size_t shown,
                        bool is_partial)
{
    int64_t absent = durations->absent_functions, open = durations->open_calls;

    report_note_more(report, durations->rows.count, shown, "function");
    if (absent > 0)
        report_note(report, "%s %s no call on the timeline.", readable_count(absent).text,
                    plural(absent, "function has", "functions have"));
    if (is_partial)
        report_note(report, "Missing calls are not on the timeline, and the figures are of the "
                            "others alone.");
    report_note_cut_functions(report, durations);
    if (open > 0)
        report_note(report, "%s %s still open at the end, and %s as if %s ended then.",
                    readable_count(open).text, plural(open, "call was", "calls were"),
                    plural(open, "counts", "count"), plural(open, "it", "they"));
}

void view_percentiles(struct report *report)
{
    struct duration_table durations;
    bool is_partial = false;

    begin_durations_view(report, &durations, SORT_TOTAL, false);

    size_t shown = report_limit(report, USUAL_FUNCTIONS, durations.rows.count);

    for (size_t index = 0; index < shown; index++)
        is_partial |= durations.rows.items[index].sums->unknown_calls > 0;

    const struct table_column columns[] = {
        {"Calls", 2}, {is_partial ? "Missing" : NULL, 0},
        {"Min", 4},   {"p50", 0},
        {"p90", 1},   {"p99", 0},
        {"Max", 3},
    };
    struct table table = table_of(columns, "Function", "Source");

    for (size_t index = 0; index < shown; index++)
        add_row(report, &table, &durations.rows.items[index]);
    write_notes(report, &durations, shown, is_partial);
    report_write_table(report, &table);
    duration_table_free(&durations);
}
