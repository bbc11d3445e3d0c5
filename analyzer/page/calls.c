#include "analyzer/page/calls.h"

#include "analyzer/model/rows.h"
#include "analyzer/views/callers.h"

// Edges and hits that name the page's functions in place of paths, and the page's sites.
struct call_sums {
    struct profile rows;
    struct row_index index;
};

// The edge's caller and callee are functions of the profile.
static void add_call(struct page *page, const struct page_call_source *source,
                     struct call_sums *sums, struct edge edge)
{
    edge.caller = edge.caller == NONE ? NONE : source->functions[edge.caller];
    edge.callee = source->functions[edge.callee];
    edge.site = source->has_sites ? page_site_of(&page->sources, source->profile, edge.site) : NONE;
    rows_merge(&sums->rows, TABLE(edges), &sums->index, &edge);
}

static void add_calls_by_thread(struct page *page, const struct page_call_source *source,
                                struct call_sums *sums)
{
    const struct path *paths = source->profile->paths.items;

    array_each(original, &source->profile->edges) {
        struct edge edge = *original;

        edge.caller = edge.caller == NONE ? NONE : paths[edge.caller].function;
        edge.callee = paths[edge.callee].function;
        add_call(page, source, sums, edge);
    }
}

static void add_calls_of_side(struct page *page, const struct page_call_source *source,
                              struct call_sums *sums)
{
    const struct function *first = source->profile->functions.items;
    struct function_table functions = function_table_of(source->profile);
    struct call_table calls = call_table_of(source->profile, &functions, source->metric);

    array_each(row, &calls.rows) {
        struct edge edge = {
            .thread = source->side,
            .caller = row->caller == NONE ? NONE : functions.rows[row->caller].function - first,
            .callee = functions.rows[row->callee].function - first,
            .site = row->site,
            .calls = row->calls,
            .sum_ns = row->total,
        };

        add_call(page, source, sums, edge);
    }
    call_table_free(&calls);
    function_table_free(&functions);
}

static void write_row(struct json *json, const struct edge *edge, double runs)
{
    bool is_timed = edge->min_ns <= edge->max_ns;

    page_index(json, edge->thread);
    page_index(json, edge->caller);
    page_index(json, edge->callee);
    page_index(json, edge->site);
    json_number(json, NULL, (double)edge->calls / runs);
    json_number(json, NULL, (double)edge->sum_ns / runs);
    json_integer(json, NULL, is_timed ? edge->min_ns : 1);
    json_integer(json, NULL, is_timed ? edge->max_ns : 0);
}

static void write_rows(struct page *page, const struct page_call_source *source)
{
    struct call_sums sums = {0};

    if (source->side == NONE)
        add_calls_by_thread(page, source, &sums);
    else
        add_calls_of_side(page, source, &sums);
    array_each(edge, &sums.rows.edges) {
        if (edge->callee != NONE)
            write_row(&page->json, edge, (double)source->runs);
    }
    array_free(&sums.rows.edges);
    row_index_free(&sums.index);
}

// A hit in code that was inlined from elsewhere is given to the function's own line.
static void write_lines(struct page *page, const struct page_call_source *source)
{
    const struct profile *profile = source->profile;
    struct call_sums sums = {0};

    array_each(hit, &profile->hits) {
        struct hit line = {
            .thread = source->side == NONE ? hit->thread : source->side,
            .path = source->functions[profile->paths.items[hit->path].function],
            .site = page_site_of(&page->sources, profile, hit->own_site),
            .weight = hit->weight,
            .metric = hit->metric,
        };

        rows_merge(&sums.rows, TABLE(hits), &sums.index, &line);
    }
    array_each(line, &sums.rows.hits) {
        page_index(&page->json, line->thread);
        page_index(&page->json, line->path);
        page_index(&page->json, line->site);
        json_integer(&page->json, NULL, line->metric);
        json_number(&page->json, NULL, (double)line->weight / (double)source->runs);
    }
    array_free(&sums.rows.hits);
    row_index_free(&sums.index);
}

void page_write_calls(struct page *page, const struct page_call_source *sources, size_t count)
{
    bool is_timed = true;

    page_open_table(
        &page->json, "calls",
        (const char *[]){"thread", "caller", "callee", "site", "calls", "sum", "min", "max", NULL});
    for (size_t index = 0; index < count; index++)
        write_rows(page, &sources[index]);
    page_close_table(&page->json);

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
