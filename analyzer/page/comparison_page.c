// The page of a comparison. Its paths are the merged stacks, and its two threads are the sides.
// Only the new side's lines are given, since they are the ones that fit the source.
#include "analyzer/export/diff_format.h"
#include "analyzer/page/calls.h"

#include <string.h>

// A run's weight is a fraction, and counts are whole. Every number up to 8 divides this.
enum { WEIGHT_UNITS = 840 };

struct comparison_page {
    struct page page;
    const struct comparison *comparison;
    uint32_t *page_indices; // by compared function: its index in the page
};

static void write_sides(struct json *json, const struct comparison *comparison)
{
    json_boolean(json, "comparison", true);
    json_integer(json, "verdict", comparison->stacks.items[0].total.verdict);
    json_open(json, "metrics", '[');
    page_metric(json, comparison->profiles[SIDE_NEW], comparison->metric);
    json_close(json, ']');
    json_integer(json, "metric", 0);
    json_open(json, "threads", '[');
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        json_open(json, NULL, '{');
        page_text(json, "label", comparison->labels[side]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_change(struct json *json, const char *key, const struct change *change)
{
    json_open(json, key, '{');
    json_number(json, "before", change->values[SIDE_OLD]);
    json_number(json, "now", change->values[SIDE_NEW]);
    json_integer(json, "verdict", change->verdict);
    json_close(json, '}');
}

static void write_function(struct page *page, const struct compared_function *row)
{
    struct json *json = &page->json;

    page_open_function(page, row->function, row->module,
                       row->sides[SIDE_NEW] ? row->function->source : (struct source){0});
    json_open(json, "change", '{');
    json_boolean(json, "partialCalls", row->has_partial_calls);
    json_number(json, "own", row->own);
    json_integer(json, "verdict", function_verdict(row));
    json_string(json, "presence", presence_names[row->presence]);
    write_change(json, "self", &row->self);
    write_change(json, "total", &row->total);
    write_change(json, "calls", &row->calls);
    json_close(json, '}');
    json_close(json, '}');
}

// A stack's index in the page is one less, as the root is left out.
static void write_stacks(struct comparison_page *whole)
{
    const struct comparison *comparison = whole->comparison;
    const struct compared_stack *first = comparison->stacks.items + 1;
    const struct compared_stack *end = comparison->stacks.items + comparison->stacks.count;
    const char *name = comparison->metric == METRIC_CALLS
                           ? NULL
                           : compared_metric(comparison, comparison->metric)->name;
    struct json *json = &whole->page.json;

    page_open_table(json, "paths",
                    (const char *[]){"parent", "function", "self", "total", "calls", NULL});
    for (const struct compared_stack *stack = first; stack < end; stack++) {
        page_index(json, stack->parent - 1);
        page_index(json, whole->page_indices[stack->function]);
        json_integer(json, NULL, stack->self.verdict);
        json_integer(json, NULL, stack->total.verdict);
        json_integer(json, NULL, stack->calls.verdict);
    }
    page_close_table(json);

    page_open_table(json, "tallies", (const char *[]){"thread", "path", "calls", name, NULL});
    for (const struct compared_stack *stack = first; stack < end; stack++) {
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            page_index(json, side);
            page_index(json, stack - first);
            json_number(json, NULL, stack->calls.values[side]);
            if (name)
                json_number(json, NULL, stack->self.values[side]);
        }
    }
    page_close_table(json);
}

static int64_t weigh(int64_t value, double factor)
{
    return amount_round((double)value * factor);
}

// The side's profile, with each run's figures multiplied by its weight and by WEIGHT_UNITS. Only
// its values, edges and hits are its own.
static struct profile weighted_copy(const struct profile *profile, const struct runs *runs)
{
    double *factors = memory_allocate(profile->threads.count, sizeof *factors);
    struct profile copy = *profile;

    array_each(run, &runs->list) {
        array_each(thread, &run->threads)
            factors[*thread] = run->weight * WEIGHT_UNITS;
    }
    memset(copy.values, 0, sizeof copy.values);
    memset(&copy.edges, 0, sizeof copy.edges);
    memset(&copy.hits, 0, sizeof copy.hits);
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++) {
        for (size_t tally = 0; tally < profile->values[metric].count; tally++)
            array_append(&copy.values[metric],
                         weigh(profile->values[metric].items[tally],
                               factors[profile->tallies.items[tally].thread]));
    }
    array_each(original, &profile->edges) {
        struct edge edge = *original;

        edge.calls = weigh(edge.calls, factors[edge.thread]);
        edge.sum_ns = weigh(edge.sum_ns, factors[edge.thread]);
        array_append(&copy.edges, edge);
    }
    array_each(original, &profile->hits) {
        struct hit hit = *original;

        hit.weight = weigh(hit.weight, factors[hit.thread]);
        array_append(&copy.hits, hit);
    }
    free(factors);
    return copy;
}

static void free_weighted_copy(struct profile *copy)
{
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        array_free(&copy->values[metric]);
    array_free(&copy->edges);
    array_free(&copy->hits);
}

static void write_calls(struct comparison_page *whole)
{
    const struct comparison *comparison = whole->comparison;
    struct page_call_source sources[SIDE_COUNT];
    struct profile weighted[SIDE_COUNT];
    uint32_t *functions[SIDE_COUNT];

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct profile *profile = comparison->profiles[side];
        const uint32_t *matches = comparison->matches[side];

        functions[side] = memory_allocate(profile->functions.count, sizeof *functions[side]);
        for (size_t index = 0; index < profile->functions.count; index++)
            functions[side][index] =
                matches[index] == NONE ? NONE : whole->page_indices[matches[index]];
        weighted[side] = weighted_copy(profile, &comparison->runs[side]);
        sources[side] =
            (struct page_call_source){.profile = &weighted[side],
                                      .functions = functions[side],
                                      .runs = comparison->run_counts[side] * WEIGHT_UNITS,
                                      .side = side,
                                      .metric = comparison->metric,
                                      .has_sites = side == SIDE_NEW};
    }
    page_write_calls(&whole->page, sources, SIDE_COUNT);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        free(functions[side]);
        free_weighted_copy(&weighted[side]);
    }
}

void export_diff_html(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    struct headline headline = headline_of_comparison(comparison, options->filters);
    struct comparison_page whole = {
        .comparison = comparison,
        .page_indices = memory_allocate(comparison->functions.count, sizeof *whole.page_indices),
    };

    page_begin(&whole.page, &headline, comparison->profiles[SIDE_NEW]);
    write_sides(&whole.page.json, comparison);
    json_open(&whole.page.json, "functions", '[');
    array_each(index, &comparison->ranking) {
        whole.page_indices[*index] = index - comparison->ranking.items;
        write_function(&whole.page, &comparison->functions.items[*index]);
    }
    if (comparison->pairs != NONE) {
        whole.page_indices[comparison->pairs] = comparison->ranking.count;
        write_function(&whole.page, &comparison->functions.items[comparison->pairs]);
    }
    json_close(&whole.page.json, ']');
    json_integer(&whole.page.json, "pairs",
                 comparison->pairs == NONE ? -1 : (int64_t)comparison->ranking.count);
    write_stacks(&whole);
    write_calls(&whole);
    page_end(&whole.page, out, options);

    free(whole.page_indices);
    headline_free(&headline);
}
