#include "analyzer/page/calls.h"

#include "analyzer/views/callers.h"

struct line_sum {
    uint32_t thread, function, site;
    uint32_t metric;
    int64_t weight;
};

// The edges' callers and callees are functions of the page, and their sites are the page's too.
struct call_sums {
    ARRAY(struct edge) edges;
    struct map index;
};

// The edge's caller and callee are functions of the profile.
static void add_call(struct page *page, const struct page_call_source *source,
                     struct call_sums *sums, struct edge edge)
{
    edge.caller = edge.caller == NONE ? NONE : source->functions[edge.caller];
    edge.callee = source->functions[edge.callee];
    edge.site = source->has_sites ? page_site_of(&page->sources, source->profile, edge.site) : NONE;

    uint32_t *slot = map_slot(&sums->index, map_pair(edge.thread, edge.site),
                              map_pair(edge.caller, edge.callee));

    if (*slot == NONE) {
        *slot = array_append(&sums->edges, edge);
        return;
    }

    struct edge *sum = &sums->edges.items[*slot];

    amount_add(&sum->calls, edge.calls);
    amount_add(&sum->sum_ns, edge.sum_ns);
    sum->min_ns = amount_min(sum->min_ns, edge.min_ns);
    sum->max_ns = amount_max(sum->max_ns, edge.max_ns);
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
    struct function_table functions;
    struct call_table calls;

    function_table_build(&functions, source->profile);
    call_table_build(&calls, source->profile, &functions, source->metric);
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
    array_each(edge, &sums.edges) {
        if (edge->callee != NONE)
            write_row(&page->json, edge, (double)source->runs);
    }
    array_free(&sums.edges);
    map_free(&sums.index);
}

// A hit in code that was inlined from elsewhere is given to the function's own line.
static void write_lines(struct page *page, const struct page_call_source *source)
{
    const struct profile *profile = source->profile;
    ARRAY(struct line_sum) sums = {0};
    struct map index = {0};

    array_each(hit, &profile->hits) {
        struct line_sum line = {
            .thread = source->side == NONE ? hit->thread : source->side,
            .function = source->functions[profile->paths.items[hit->path].function],
            .site = page_site_of(&page->sources, profile, hit->own_site),
            .metric = hit->metric,
        };
        uint32_t *slot = map_slot(&index, map_pair(line.thread, line.site),
                                  map_pair(line.function, line.metric));

        if (*slot == NONE)
            *slot = array_append(&sums, line);
        amount_add(&sums.items[*slot].weight, hit->weight);
    }
    array_each(line, &sums) {
        page_index(&page->json, line->thread);
        page_index(&page->json, line->function);
        page_index(&page->json, line->site);
        json_integer(&page->json, NULL, line->metric);
        json_number(&page->json, NULL, (double)line->weight / (double)source->runs);
    }
    array_free(&sums);
    map_free(&index);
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
                    !profile_has_timing(sources[index].profile, TIMING_SAMPLES);
    }
    page_close_table(&page->json);
    json_boolean(&page->json, "timed", is_timed);
    json_boolean(&page->json, "extremes", !sources[0].profile->lacks_extremes);
}
