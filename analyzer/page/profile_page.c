// The page of one profile. It holds the paths as they are, with every thread and metric, which the
// script adds up for its graphs.
#include "analyzer/page/calls.h"
#include "analyzer/views/summary.h"

static void write_metrics(struct json *json, const struct profile *profile, uint32_t chosen)
{
    struct metric_list measured = profile_distinct_metrics(profile);
    int64_t first_shown = 0;

    json_open(json, "metrics", '[');
    array_each(metric, &measured) {
        first_shown = *metric == chosen ? metric - measured.items : first_shown;
        page_metric(json, profile, *metric);
    }
    json_close(json, ']');
    json_integer(json, "metric", first_shown);
}

static void write_threads(struct json *json, const struct profile *profile)
{
    bool *has_tallies = memory_allocate(profile->threads.count, sizeof *has_tallies);
    struct writer label = {0};

    for (size_t thread = 0; thread < profile->threads.count; thread++)
        has_tallies[thread_with_tallies(profile, thread)] = true;
    json_open(json, "threads", '[');
    for (size_t thread = 0; thread < profile->threads.count; thread++) {
        writer_cut(&label, 0);
        // The picker has no use for a thread whose figures another has.
        if (has_tallies[thread])
            write_thread_label(&label, profile, thread);
        json_open(json, NULL, '{');
        page_text(json, "label", writer_text(&label));
        json_close(json, '}');
    }
    json_close(json, ']');
    writer_finish(&label);
    free(has_tallies);
}

static void write_functions(struct page *page, const struct profile *profile,
                            const struct function_table *table)
{
    json_open(&page->json, "functions", '[');
    for (size_t index = 0; index < profile->functions.count; index++) {
        const struct function *function = table->rows[index].function;
        uint32_t module = function->module;

        page_open_function(page, function,
                           module == NONE ? NULL : profile->modules.items[module].name,
                           function->source);
        json_close(&page->json, '}');
    }
    json_close(&page->json, ']');
}

static void write_paths(struct page *page, const struct profile *profile, const uint32_t *row_of)
{
    page_open_table(&page->json, "paths", (const char *[]){"parent", "function", NULL});
    array_each(path, &profile->paths) {
        page_index(&page->json, path->parent);
        page_index(&page->json, row_of[path->function]);
    }
    page_close_table(&page->json);
}

static void write_tallies(struct json *json, const struct profile *profile)
{
    struct metric_list measured = profile_distinct_metrics(profile);
    const char *columns[2 + MOST_METRICS + 1] = {"thread", "path"};

    for (size_t index = 0; index < measured.count; index++)
        columns[2 + index] = metric_at(profile, measured.items[index])->name;
    page_open_table(json, "tallies", columns);
    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        page_index(json, profile->tallies.items[tally].thread);
        page_index(json, profile->tallies.items[tally].path);
        array_each(metric, &measured)
            json_integer(json, NULL, profile_value(profile, *metric, tally));
    }
    page_close_table(json);
}

void export_html(struct writer *out, const struct profile *profile,
                 const struct export_options *options)
{
    struct headline headline =
        headline_of_profile(profile, nonempty_default_metric(profile), options->filters);
    struct function_table table = function_table_of(profile);
    struct page page;

    function_table_sort(&table, profile, options->metric, SORT_SELF);

    struct page_call_source source = {
        .profile = profile, .functions = table.row_of, .runs = 1, .side = NONE, .has_sites = true};

    page_begin(&page, &headline, profile);
    json_boolean(&page.json, "comparison", false);
    write_metrics(&page.json, profile, options->metric);
    write_threads(&page.json, profile);
    write_functions(&page, profile, &table);
    json_integer(&page.json, "pairs",
                 profile->pairs == NONE ? -1 : (int64_t)table.row_of[profile->pairs]);
    write_paths(&page, profile, table.row_of);
    write_tallies(&page.json, profile);
    page_write_calls(&page, &source, 1);
    page_end(&page, out, options);

    function_table_free(&table);
    headline_free(&headline);
}
