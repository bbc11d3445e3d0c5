#include "analyzer/page/calls.h"

#include "analyzer/page/lines.h"
#include "analyzer/transform/thread_slice.h"
#include "analyzer/views/callers.h"

#include <string.h>

// The tables are filled side by side, as each scope adds rows to all.
struct tables {
    struct page *page;
    struct metric_list metrics;
    struct page_rows figures, calls;
    struct line_tables lines;
};

static void add_function(struct tables *tables, const struct scope *scope, uint32_t index)
{
    const struct function_row *row = &scope->functions.rows[index];
    struct json *json = &tables->figures.json;
    int64_t low_totals = 0, doubtful = 0;

    array_each(metric, &tables->metrics) {
        int64_t bit = (int64_t)1 << (metric - tables->metrics.items);

        low_totals |= row_total_bound(row, *metric) != BOUND_NONE ? bit : 0;
        // A comparison judges noise by its runs.
        if (scope->source->side == NONE && function_bound(row->function, *metric) == BOUND_NONE)
            doubtful |= row_is_doubtful(row, *metric) ? bit : 0;
    }
    page_index(json, scope->thread);
    page_index(json, function_in_page(scope, index));
    write_amount(json, scope->source, row->calls);
    json_integer(json, NULL, row->min_ns);
    json_integer(json, NULL, row->mean_ns);
    json_integer(json, NULL, row->max_ns);
    json_integer(json, NULL, row->durations_are_lower_bounds);
    json_integer(json, NULL, low_totals);
    json_integer(json, NULL, doubtful);
    array_each(metric, &tables->metrics)
        write_amount(json, scope->source, row->total[*metric]);
}

// Of a table that is in the metric, or in any other if it is time or a part of that.
static int64_t call_total(const struct call_row *row, uint32_t metric)
{
    return metric == METRIC_TIME   ? row->total_ns
           : metric == METRIC_CPU  ? row->cpu_ns
           : metric == METRIC_WAIT ? row->wait_ns
                                   : row->total;
}

static void add_calls(struct tables *tables, const struct scope *scope)
{
    const struct page_call_source *source = scope->source;
    struct call_table calls = call_table_of(scope->profile, &scope->functions, METRIC_CALLS);
    size_t width = tables->metrics.count;
    int64_t *totals = memory_allocate(calls.rows.count * width, sizeof *totals);
    struct json *json = &tables->calls.json;

    for (size_t column = 0; column < width; column++) {
        uint32_t metric = tables->metrics.items[column];

        if (!metric_is_time(metric) && metric != calls.metric) {
            call_table_free(&calls);
            calls = call_table_of(scope->profile, &scope->functions, metric);
        }
        for (size_t row = 0; row < calls.rows.count; row++)
            totals[row * width + column] = call_total(&calls.rows.items[row], metric);
    }
    array_each(row, &calls.rows) {
        if (function_in_page(scope, row->callee) == NONE)
            continue;
        page_index(json, scope->thread);
        page_index(json, function_in_page(scope, row->caller));
        page_index(json, function_in_page(scope, row->callee));
        page_index(json, source->has_sites
                             ? page_site_of(&tables->page->sources, scope->profile, row->site)
                             : NONE);
        write_amount(json, source, row->calls);
        for (size_t column = 0; column < width; column++)
            write_amount(json, source, totals[(row - calls.rows.items) * width + column]);
    }
    free(totals);
    call_table_free(&calls);
}

static void add_scope(struct tables *tables, struct scope scope)
{
    scope.functions = function_table_of(scope.profile);
    for (uint32_t row = 0; row < scope.functions.count; row++) {
        if (function_in_page(&scope, row) != NONE)
            add_function(tables, &scope, row);
    }
    add_calls(tables, &scope);
    line_tables_add(&tables->lines, &scope);
    function_table_free(&scope.functions);
}

static void add_source(struct tables *tables, const struct page_call_source *source)
{
    add_scope(tables, (struct scope){source, source->profile, .thread = source->side});
    if (source->side != NONE || source->profile->threads.count == 1)
        return;

    struct thread_slice slice = thread_slice_start(source->profile);

    while (thread_slice_next(&slice))
        add_scope(tables, (struct scope){source, &slice.profile, slice.thread,
                                         .originals = slice.functions.items});
    thread_slice_free(&slice);
}

// The columns are `first`, which ends with NULL, and then a total for each metric.
static void write_table(struct tables *tables, const char *key, const char *const *first,
                        const struct profile *profile, struct page_rows *rows)
{
    ARRAY(const char *) columns = {0};
    char totals[MOST_METRICS][sizeof "total_" + LONGEST_METRIC_NAME];

    while (*first)
        array_append(&columns, *first++);
    for (size_t index = 0; index < tables->metrics.count; index++) {
        stpcpy(stpcpy(totals[index], "total_"),
               metric_at(profile, tables->metrics.items[index])->name);
        array_append(&columns, totals[index]);
    }
    array_append(&columns, NULL);
    page_rows_finish(rows, &tables->page->json, key, columns.items);
    array_free(&columns);
}

void page_write_calls(struct page *page, const struct page_call_source *sources, size_t count)
{
    const struct profile *profile = sources[count - 1].profile;
    struct tables tables = {.page = page,
                            .metrics = sources->side == NONE ? profile_distinct_metrics(profile)
                                                             : *sources->metrics};
    bool is_timed = true;

    page_rows_start(&tables.figures);
    page_rows_start(&tables.calls);
    line_tables_start(&tables.lines, page, tables.metrics);
    for (size_t index = 0; index < count; index++)
        add_source(&tables, &sources[index]);
    write_table(&tables, "figures",
                (const char *[]){"thread", "function", "calls", "min", "mean", "max",
                                 "lowDurations", "lowTotals", "doubtful", NULL},
                profile, &tables.figures);
    write_table(&tables, "calls",
                (const char *[]){"thread", "caller", "callee", "site", "calls", NULL}, profile,
                &tables.calls);
    line_tables_finish(&tables.lines, sources, count);

    for (size_t index = 0; index < count; index++) {
        is_timed &= profile_has_timing(sources[index].profile, TIMING_CYCLES) &&
                    !profile_has_timing(sources[index].profile, TIMING_SAMPLES) &&
                    !profile_is_light(sources[index].profile);
    }
    json_boolean(&page->json, "timed", is_timed);
    json_boolean(&page->json, "extremes", !sources[0].profile->lacks_extremes);
}
