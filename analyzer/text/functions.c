// The default view: the top functions, the longest waits, the hot lines and, where samples or
// probes tell, the code that has no hooks.
#include "analyzer/text/view.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/ratios.h"

#include <string.h>

enum { USUAL_FUNCTIONS = 20, USUAL_EXTRA_ROWS = 10 };

// Light mode times no call. But where one run gave both, self time over calls is a true mean,
// which total time over calls is not for a function that recurs or makes tail calls.
static bool shows_self_per_call(const struct report *report)
{
    return report->metric == METRIC_CPU && !report->profile->lacks_some_calls &&
           !profile_lacks_hooks(report->profile) &&
           strcmp(report->summary.timing, timing_names[TIMING_LIGHT]) == 0;
}

static struct readable self_per_call(const struct report *report, const struct function_row *row)
{
    int64_t self = row->self[report->metric];
    bool is_known = self > 0 && row->calls > 0 && !calls_are_lower_bound(row->function) &&
                    !row_is_doubtful(row, report->metric);

    return is_known ? report_duration(row->calls, self / row->calls) : (struct readable){""};
}

// Beside time or an event: the ratios, and the self values of the other events.
struct event_columns {
    struct ratios ratios;
    struct metric_list others;
};

static size_t add_event_columns(const struct report *report, struct event_columns *events,
                                struct table_column *columns)
{
    struct metric_list distinct = profile_distinct_metrics(report->profile);
    struct ratios ratios = ratios_of(report->profile);
    uint32_t shown = profile_named_metric(report->profile, report->metric);
    size_t count = 0;

    if (!metric_is_event(shown) && !metric_holds_cpu(shown))
        return 0;
    array_each(ratio, &ratios) {
        if (ratio->whole == METRIC_CALLS && (ratio->part != shown || report->summary.calls == 0))
            continue;
        events->ratios.items[events->ratios.count++] = *ratio;
        columns[count++] = (struct table_column){ratio->heading, 2};
    }
    array_each(metric, &distinct) {
        if (!metric_is_event(*metric) || *metric == report->metric)
            continue;
        events->others.items[events->others.count++] = *metric;
        columns[count++] = (struct table_column){profile_metric_label(report->profile, *metric),
                                                 2 + (int)events->others.count};
    }
    return count;
}

static void add_event_cells(struct table *table, const struct event_columns *events,
                            const struct function_row *row)
{
    array_each(ratio, &events->ratios) {
        double value = ratio_of_function(ratio, row->function, row->self);

        table_add_cell(table, readable_ratio_value(ratio, value).text);
    }
    array_each(metric, &events->others)
        table_add_cell(table, readable_count(row->self[*metric]).text);
}

static void write_functions(struct report *report)
{
    bool shows_waiting =
        report->metric == METRIC_CPU && report_has_waiting(report) && !report->waits.lacks_stacks;
    enum { USUAL_COLUMNS = 8 };
    struct table_column columns[USUAL_COLUMNS + MOST_METRICS] = {
        {shows_waiting ? "Self CPU" : report_self_heading(report), 0},
        {"%", 0},
        {shows_waiting ? "Total CPU" : report_total_heading(report), 3},
        {shows_waiting ? "Self wait" : NULL, 2},
        {report_calls_heading(report), 1},
        {shows_self_per_call(report) ? "Self/call" : NULL, 4},
        {report_duration_heading(report, "Mean"), 4},
        {report_extreme_heading(report, "Max"), 5},
    };
    struct table table = table_of(columns, "Function", "Source");
    struct selection selection =
        select_functions(report, report->overview[OVERVIEW_FUNCTIONS].most, false);
    struct event_columns events = {0};
    struct lead *leads = leads_of(report_own_lines(report), report->metric);

    table.column_count =
        USUAL_COLUMNS + add_event_columns(report, &events, columns + USUAL_COLUMNS);
    array_each(index, &selection.rows) {
        const struct function_row *row = &report->functions.rows[*index];
        int64_t self = row->self[report->metric];
        uint32_t function = row->function - report->profile->functions.items;

        table_add_row(&table, row_with_place(report_row(report, row->function, self),
                                             report_lead(report, function, leads[function], self)));
        table_add_cell(&table, report_self(report, row).text);
        table_add_cell(&table, report_share(report, self).text);
        table_add_cell(&table, report_total(report, row).text);
        table_add_cell(&table, shows_waiting
                                   ? report_wait(report, row->function, row->self[METRIC_WAIT]).text
                                   : "");
        table_add_cell(&table, report_calls(report, row->function, row->calls).text);
        table_add_cell(&table, self_per_call(report, row).text);
        table_add_cell(&table, report_duration_of(report, row, row->calls, row->mean_ns).text);
        table_add_cell(&table, report_duration_of(report, row, row->calls, row->max_ns).text);
        add_event_cells(&table, &events, row);
    }
    report->overview[OVERVIEW_FUNCTIONS].shown = selection.rows.count;
    report_note_durations(report, "Mean and Max");
    report_write_table(report, &table);
    array_free(&selection.rows);
    free(leads);
}

// A call from code with hooks into code without.
struct crossing {
    struct figures figures;
    const struct function *caller, *callee; // `caller` is NULL at a thread's root
};

struct crossings {
    ARRAY(struct crossing) rows;
};

static struct crossings find_crossings(const struct report *report)
{
    const struct function_row *rows = report->functions.rows;
    struct crossings crossings = {0};
    struct call_table calls = call_table_of(report->profile, &report->functions, report->metric);
    struct call_row pair;

    for (size_t next = 0; next < calls.rows.count;) {
        next += call_table_pair(&calls, &report->functions, next, &pair);

        struct crossing crossing = {.caller =
                                        pair.caller == NONE ? NULL : rows[pair.caller].function,
                                    .callee = rows[pair.callee].function};

        crossing.figures = (struct figures){
            .name = crossing.callee->name, .total = pair.total, .calls = pair.calls, .index = next};
        // Whole stacks start in code without hooks, which has all the rest below it.
        if (report->is_light && (!crossing.caller || crossing.caller->is_marker))
            continue;
        if (crossing.callee->is_uncounted && crossing.figures.total > 0 &&
            !(crossing.caller && crossing.caller->is_uncounted))
            array_append(&crossings.rows, crossing);
    }
    call_table_free(&calls);
    figures_sort(crossings.rows.items, crossings.rows.count, sizeof(struct crossing), SORT_TOTAL,
                 SORT_TOTAL);
    return crossings;
}

static void add_crossing(struct report *report, struct table *table,
                         const struct crossing *crossing)
{
    struct table_row row = report_row(report, crossing->callee, crossing->figures.total);

    row.prefix = "  ";
    table_add_row(table, row);
    table_add_cell(table, report_value(report, NULL, crossing->figures.total).text);
    table_add_cell(table, report_share(report, crossing->figures.total).text);
    if (report->summary.partial_calls > 0)
        table_add_cell(table, report_calls(report, crossing->callee, crossing->figures.calls).text);
}

static void write_uninstrumented(struct report *report)
{
    const struct table_column columns[] = {
        {"Total", 0}, {"%", 0}, {report->summary.partial_calls > 0 ? "Calls" : NULL, 1}};
    struct table table = table_of(columns, "Uninstrumented code, by caller", "Source");
    struct crossings crossings = find_crossings(report);
    struct overview_rows *counts = &report->overview[OVERVIEW_CROSSINGS];
    struct map listed = {0};

    counts->shown = report_limit(report, counts->most, crossings.rows.count);
    counts->left_out = crossings.rows.count - counts->shown;
    crossings.rows.count = counts->shown;
    array_each(first, &crossings.rows) {
        if (map_find(&listed, (uintptr_t)first->caller, 0) != NONE)
            continue;
        map_number(&listed, (uintptr_t)first->caller, 0);
        table_add_row(&table, first->caller ? report_row(report, first->caller, 0)
                                            : (struct table_row){.name = "(no caller)"});
        for (const struct crossing *next = first; next <= &array_last(&crossings.rows); next++) {
            if (next->caller == first->caller)
                add_crossing(report, &table, next);
        }
    }
    if (table.rows.count > 0)
        report_write_table(report, &table);
    map_free(&listed);
    array_free(&crossings.rows);
}

// The table of functions has a note of its own.
static void note_left_out(struct report *report)
{
    static const char *const nouns[OVERVIEW_TABLE_COUNT][2] = {
        [OVERVIEW_WAITS] = {"wait", "waits"},
        [OVERVIEW_LINES] = {"hot line", "hot lines"},
        [OVERVIEW_CROSSINGS] = {"uninstrumented callee", "uninstrumented callees"},
    };
    struct writer text = {0};

    for (int table = OVERVIEW_WAITS; table < OVERVIEW_TABLE_COUNT; table++) {
        int64_t count = (int64_t)report->overview[table].left_out;

        if (count > 0)
            write_format(&text, "%s%s %s", text.bytes.count ? ", " : "", readable_count(count).text,
                         plural(count, nouns[table][0], nouns[table][1]));
    }
    if (text.bytes.count > 0)
        report_note(report, "Not listed: %s.", writer_text(&text));
    writer_finish(&text);
}

void begin_overview(struct report *report)
{
    for (int table = 0; table < OVERVIEW_TABLE_COUNT; table++)
        report->overview[table].most =
            table == OVERVIEW_FUNCTIONS ? USUAL_FUNCTIONS : USUAL_EXTRA_ROWS;
}

void view_functions(struct report *report)
{
    bool has_lines = report->metric != METRIC_CALLS &&
                     (report->profile->hits.count > 0 || report->shows_durations);

    write_functions(report);
    if (report->metric == METRIC_CPU)
        write_longest_waits(report);
    if (has_lines)
        write_hot_lines(report);
    if (has_lines && !report->shows_durations && !report->options->function &&
        (metric_is_event(report->metric) || !metric_at(report->profile, report->metric)->probe) &&
        !report->profile->lacks_some_calls)
        write_uninstrumented(report);
    note_left_out(report);
}
