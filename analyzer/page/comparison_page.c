// The page of a comparison. Its paths are the merged stacks, and its two threads are the sides.
// Only the new side's lines have figures, since they are the ones that fit the source.
#include "analyzer/diff/compare.h"
#include "analyzer/diff/recording.h"
#include "analyzer/export/diff_format.h"
#include "analyzer/page/calls.h"
#include "analyzer/page/changes.h"

#include <string.h>

// A run's weight is a fraction, and counts are whole. Every number up to 8 divides this.
enum { WEIGHT_UNITS = 840 };

struct comparison_page {
    struct page page;
    const struct comparison *comparison;
    struct metric_list metrics;
    uint32_t *functions;    // by function of the page: its index in the comparison
    uint32_t *page_indices; // the other way
    double (*selves[MOST_METRICS])[SIDE_COUNT]; // by the page's metric, and by stack
};

static void write_metrics(struct comparison_page *whole)
{
    struct json *json = &whole->page.json;

    json_open(json, "metrics", '[');
    array_each(metric, &whole->metrics)
        page_metric(json, whole->comparison->profiles[SIDE_NEW], *metric);
    json_close(json, ']');
    json_integer(json, "metric", 0);
}

static void write_sides(struct json *json, const struct comparison *comparison)
{
    json_boolean(json, "comparison", true);
    json_open(json, "threads", '[');
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        json_open(json, NULL, '{');
        page_text(json, "label", comparison->labels[side]);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_gates(struct json *json, const struct comparison *comparison)
{
    json_open(json, "gates", '[');
    array_each(result, &comparison->gates) {
        json_open(json, NULL, '{');
        json_string(json, "outcome", gate_outcome_names[result->outcome]);
        page_text(json, "text", result->sentence);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void write_function(struct page *page, const struct compared_function *row)
{
    struct json *json = &page->json;

    page_open_function(page, row->function, row->module, row->function->source);
    json_open(json, "calls", '{');
    json_number(json, "before", row->calls.values[SIDE_OLD]);
    json_number(json, "now", row->calls.values[SIDE_NEW]);
    json_integer(json, "verdict", row->calls.verdict);
    json_boolean(json, "known", function_has_calls(row));
    json_boolean(json, "partial", row->has_partial_calls);
    json_close(json, '}');
    json_close(json, '}');
}

// They are in the order of the text report, and the marker of pairs comes last.
static void write_functions(struct comparison_page *whole)
{
    const struct comparison *comparison = whole->comparison;

    json_open(&whole->page.json, "functions", '[');
    for (uint32_t index = 0; index < comparison->functions.count; index++) {
        uint32_t row = index < comparison->ranking.count ? comparison->ranking.items[index]
                                                         : comparison->pairs;

        whole->functions[index] = row;
        whole->page_indices[row] = index;
        write_function(&whole->page, &comparison->functions.items[row]);
    }
    json_close(&whole->page.json, ']');
    json_integer(&whole->page.json, "pairs",
                 comparison->pairs == NONE ? -1 : (int64_t)comparison->ranking.count);
}

// One metric's comparison is in memory at a time.
static void write_changes(struct comparison_page *whole, const struct export_options *options)
{
    struct page_changes changes = {&whole->page, options, whole->functions,
                                   .page_indices = whole->page_indices};

    page_changes_start(&changes, whole->comparison);
    for (size_t index = 0; index < whole->metrics.count; index++) {
        struct comparison other = {0};
        const struct comparison *comparison = index == 0 ? whole->comparison : &other;

        if (index > 0)
            comparison_remeasure(&other, whole->comparison, whole->metrics.items[index]);
        page_changes_add(&changes, comparison);
        whole->selves[index] =
            memory_allocate(comparison->stacks.count, sizeof(double[SIDE_COUNT]));
        for (size_t node = 0; node < comparison->stacks.count; node++)
            memcpy(whole->selves[index][node], comparison->stacks.items[node].self.values,
                   sizeof(double[SIDE_COUNT]));
        comparison_free(&other);
    }
    page_changes_finish(&changes);
}

// A stack's index in the page is one less, as the root is left out.
static void write_paths(struct comparison_page *whole)
{
    const struct comparison *comparison = whole->comparison;
    struct json *json = &whole->page.json;

    page_open_table(json, "paths", (const char *[]){"parent", "function", "calls", NULL});
    for (size_t node = 1; node < comparison->stacks.count; node++) {
        const struct compared_stack *stack = &comparison->stacks.items[node];

        page_index(json, stack->parent - 1);
        page_index(json, whole->page_indices[stack->function]);
        json_integer(json, NULL, stack->calls.verdict);
    }
    page_close_table(json);
}

static void write_tallies(struct comparison_page *whole)
{
    const struct comparison *comparison = whole->comparison;
    const char *columns[3 + MOST_METRICS + 1] = {"thread", "path", "calls"}, **next = columns + 3;
    struct json *json = &whole->page.json;

    array_each(metric, &whole->metrics) {
        if (*metric != METRIC_CALLS)
            *next++ = compared_metric(comparison, *metric)->name;
    }
    page_open_table(json, "tallies", columns);
    for (uint32_t node = 1; node < comparison->stacks.count; node++) {
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            page_index(json, side);
            page_index(json, node - 1);
            json_number(json, NULL, comparison->stacks.items[node].calls.values[side]);
            for (size_t index = 0; index < whole->metrics.count; index++) {
                if (whole->metrics.items[index] != METRIC_CALLS)
                    json_number(json, NULL, whole->selves[index][node][side]);
            }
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
                                      .metrics = &whole->metrics,
                                      .has_sites = side == SIDE_NEW};
    }
    page_write_calls(&whole->page, sources, SIDE_COUNT);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        free(functions[side]);
        free_weighted_copy(&weighted[side]);
    }
}

static const char *column_of_sort(enum sort_key key)
{
    return key == SORT_SELF    ? "self"
           : key == SORT_TOTAL ? "total"
           : key == SORT_CALLS ? "calls"
           : key == SORT_NAME  ? "name"
                               : "own";
}

void export_diff_html(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    struct headline headline = headline_of_comparison(comparison, options->filters);
    size_t count = comparison->functions.count;
    struct comparison_page whole = {
        .comparison = comparison,
        .metrics = comparable_metrics(comparison),
        .functions = memory_allocate(count, sizeof *whole.functions),
        .page_indices = memory_allocate(count, sizeof *whole.page_indices),
    };

    page_begin(&whole.page, &headline, comparison->profiles[SIDE_NEW]);
    write_sides(&whole.page.json, comparison);
    write_metrics(&whole);
    write_gates(&whole.page.json, comparison);
    json_string(&whole.page.json, "sort", column_of_sort(options->sort));
    write_functions(&whole);
    write_changes(&whole, options);
    write_paths(&whole);
    write_tallies(&whole);
    write_calls(&whole);
    page_end(&whole.page, out, options);

    for (size_t index = 0; index < whole.metrics.count; index++)
        free(whole.selves[index]);
    free(whole.functions);
    free(whole.page_indices);
    headline_free(&headline);
}
