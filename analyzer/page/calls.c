#include "analyzer/page/calls.h"

#include "analyzer/model/rows.h"
#include "analyzer/transform/thread_slice.h"
#include "analyzer/views/annotations.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/own_lines.h"

#include <string.h>

// The tables are filled side by side, as each scope adds rows to all.
struct tables {
    struct page *page;
    struct metric_list metrics;
    struct page_rows figures, calls, leads, outer_lines;
};

// What one set of figures is about: a whole profile, or one thread's slice of it.
struct scope {
    const struct page_call_source *source;
    const struct profile *profile;
    uint32_t thread;           // of the page; NONE for all
    const uint32_t *originals; // by function of a slice: its index in the source's profile
    struct function_table functions;
};

// The page's index of a function of the scope's profile, or NONE.
static uint32_t index_in_page(const struct scope *scope, uint32_t function)
{
    return scope->source->functions[scope->originals ? scope->originals[function] : function];
}

// Likewise for a row of the scope's table, which may be NONE.
static uint32_t function_in_page(const struct scope *scope, uint32_t row)
{
    return row == NONE ? NONE
                       : index_in_page(scope, scope->functions.rows[row].function -
                                                  scope->profile->functions.items);
}

static void write_amount(struct json *json, const struct page_call_source *source, int64_t amount)
{
    if (source->runs == 1)
        json_integer(json, NULL, amount);
    else
        json_number(json, NULL, (double)amount / (double)source->runs);
}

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

// For each of the libraries' functions, the user's line that leads to most of its self value.
static void add_leads(struct tables *tables, const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    struct own_lines lines = own_lines_of(profile);
    struct json *json = &tables->leads.json;

    array_each(metric, &tables->metrics) {
        struct lead *leads = leads_of(&lines, *metric);

        for (uint32_t function = 0; function < profile->functions.count; function++) {
            struct lead lead = leads[function];

            if (lead.value == 0 || !lines.is_library_function[function])
                continue;
            page_index(json, scope->thread);
            page_index(json, metric - tables->metrics.items);
            page_index(json, index_in_page(scope, function));
            page_index(json, index_in_page(scope, lead.line.function));
            page_index(json, page_site_of(&tables->page->sources, profile, lead.line.site));
            json_integer(json, NULL, lead.value);
        }
        free(leads);
    }
    own_lines_free(&lines);
}

// What inlined code adds to the lines that lead to it; the other tables have its own lines.
static void add_outer_lines(struct tables *tables, const struct scope *scope)
{
    struct json *json = &tables->outer_lines.json;

    array_each(metric, &tables->metrics) {
        struct annotations lines = outer_annotations_of(scope->profile, &scope->functions, *metric);

        array_each(row, &lines.rows) {
            uint32_t module = scope->functions.rows[row->function].function->module;

            page_index(json, scope->thread);
            page_index(json, metric - tables->metrics.items);
            page_index(json, function_in_page(scope, row->function));
            page_index(json, page_site(&tables->page->sources, row->source, module));
            write_amount(json, scope->source, annotation_value(row));
            json_integer(json, NULL, row->low_callee != NULL);
        }
        array_free(&lines.rows);
    }
}

static void add_scope(struct tables *tables, struct scope scope)
{
    scope.functions = function_table_of(scope.profile);
    for (uint32_t row = 0; row < scope.functions.count; row++) {
        if (function_in_page(&scope, row) != NONE)
            add_function(tables, &scope, row);
    }
    add_calls(tables, &scope);
    if (scope.source->has_sites && scope.profile->inlinings.count > 0)
        add_outer_lines(tables, &scope);
    if (scope.source->side == NONE)
        add_leads(tables, &scope);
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

static void write_lines(struct page *page, const struct page_call_source *source)
{
    const struct profile *profile = source->profile;
    struct profile sums = {
        0}; // its hits name the page's functions in place of paths, and its sites
    struct row_index index = {0};
    struct own_lines own = own_lines_of(profile);

    array_each(hit, &profile->hits) {
        struct hit line = {
            .thread = source->side == NONE ? hit->thread : source->side,
            .path = source->functions[profile->paths.items[hit->path].function],
            .site = page_site_of(&page->sources, profile, site_of_hit(&own, hit)),
            .weight = hit->weight,
            .metric = hit->metric,
        };

        rows_merge(&sums, TABLE(hits), &index, &line);
    }
    array_each(line, &sums.hits) {
        page_index(&page->json, line->thread);
        page_index(&page->json, line->path);
        page_index(&page->json, line->site);
        json_integer(&page->json, NULL, line->metric);
        write_amount(&page->json, source, line->weight);
    }
    array_free(&sums.hits);
    row_index_free(&index);
    own_lines_free(&own);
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
    page_rows_start(&tables.leads);
    page_rows_start(&tables.outer_lines);
    for (size_t index = 0; index < count; index++)
        add_source(&tables, &sources[index]);
    write_table(&tables, "figures",
                (const char *[]){"thread", "function", "calls", "min", "mean", "max",
                                 "lowDurations", "lowTotals", "doubtful", NULL},
                profile, &tables.figures);
    write_table(&tables, "calls",
                (const char *[]){"thread", "caller", "callee", "site", "calls", NULL}, profile,
                &tables.calls);
    page_rows_finish(
        &tables.leads, &page->json, "leads",
        (const char *[]){"thread", "metric", "function", "owner", "site", "value", NULL});
    page_rows_finish(
        &tables.outer_lines, &page->json, "outerLines",
        (const char *[]){"thread", "metric", "function", "site", "value", "low", NULL});

    page_open_table(&page->json, "lines",
                    (const char *[]){"thread", "function", "site", "metric", "value", NULL});
    for (size_t index = 0; index < count; index++) {
        if (sources[index].has_sites)
            write_lines(page, &sources[index]);
        is_timed &= profile_has_timing(sources[index].profile, TIMING_CYCLES) &&
                    !profile_has_timing(sources[index].profile, TIMING_SAMPLES) &&
                    !profile_is_light(sources[index].profile);
    }
    page_close_table(&page->json);
    json_boolean(&page->json, "timed", is_timed);
    json_boolean(&page->json, "extremes", !sources[0].profile->lacks_extremes);
}
