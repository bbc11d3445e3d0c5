// The page of one profile. It holds the paths as they are, with every thread and metric, which the
// script adds up for its graphs. It holds them twice if any call was inlined: with such calls as
// frames, and without. The one that is not shown first is compressed.
#include "analyzer/model/rows.h"
#include "analyzer/page/calls.h"
#include "analyzer/page/chains.h"
#include "analyzer/page/watches.h"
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

// The page's functions. One that is in both profiles is there once, so that it stays selected when
// the reader switches.
struct function_list {
    ARRAY(const struct function *) items;
    struct map numbers, unmatched; // the latter from a function's key to its index
};

// Equal for the two profiles' copies of one function, which share their strings.
static uint64_t key_of(struct function_list *list, const struct function *function)
{
    uint32_t name = map_number(&list->numbers, (uintptr_t)function->symbol, function->address);
    uint32_t place = map_number(&list->numbers, (uintptr_t)function->source.file,
                                map_pair(function->module, function->source.line));

    return map_pair(name, place);
}

// One of the two profiles that the switch for inlined frames chooses between.
struct state {
    const struct profile *profile;
    struct headline headline;
    uint32_t *functions; // by function of the profile: its index in the page
};

static struct state add_state(struct function_list *list, const struct profile *profile,
                              const struct export_options *options)
{
    struct function_table table = function_table_of(profile);
    struct state state = {
        profile, headline_of_profile(profile, nonempty_default_metric(profile), options->filters),
        no_indices(profile->functions.count)};
    bool is_first = list->items.count == 0;

    function_table_sort(&table, profile, options->metric, SORT_SELF);
    for (size_t row = 0; row < profile->functions.count; row++) {
        const struct function *function = table.rows[row].function;
        uint32_t *index = &state.functions[function - profile->functions.items];
        uint32_t *match = map_slot(&list->unmatched, key_of(list, function),
                                   map_pair(function->is_inlined, function->is_uncounted));

        *index = is_first || *match == NONE ? array_append(&list->items, function) : *match;
        *match = is_first ? *index : NONE;
    }
    function_table_free(&table);
    return state;
}

static void write_functions(struct page *page, const struct profile *profile,
                            const struct function_list *list, size_t first, size_t end)
{
    json_open(&page->json, "functions", '[');
    for (size_t index = first; index < end; index++) {
        const struct function *function = list->items.items[index];
        uint32_t module = function->module;

        page_open_function(page, function,
                           module == NONE ? NULL : profile->modules.items[module].name,
                           function->source);
        json_close(&page->json, '}');
    }
    json_close(&page->json, ']');
}

static void write_paths(struct page *page, const struct profile *profile, const uint32_t *functions)
{
    int64_t parent = 0;

    page_open_table(&page->json, "paths", (const char *[]){"+parent", "function", NULL});
    array_each(path, &profile->paths) {
        page_step(&page->json, &parent, path->parent);
        page_index(&page->json, functions[path->function]);
    }
    page_close_table(&page->json);
}

static void write_tallies(struct json *json, const struct profile *profile)
{
    struct metric_list measured = profile_distinct_metrics(profile);
    const char *columns[2 + MOST_METRICS + 1] = {"thread", "+path"};
    int64_t path = 0;

    for (size_t index = 0; index < measured.count; index++)
        columns[2 + index] = metric_at(profile, measured.items[index])->name;
    page_open_table(json, "tallies", columns);
    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        bool is_empty = true; // as most inlined frames are

        array_each(metric, &measured)
            is_empty &= profile_value(profile, *metric, tally) == 0;
        if (is_empty)
            continue;
        page_index(json, profile->tallies.items[tally].thread);
        page_step(json, &path, profile->tallies.items[tally].path);
        array_each(metric, &measured)
            json_integer(json, NULL, profile_value(profile, *metric, tally));
    }
    page_close_table(json);
}

static void write_state(struct page *page, const struct state *state, uint32_t metric,
                        bool shows_inlined)
{
    const struct profile *profile = state->profile;
    struct page_call_source source = {.profile = profile,
                                      .functions = state->functions,
                                      .runs = 1,
                                      .side = NONE,
                                      .metric = metric,
                                      .has_sites = true};

    json_boolean(&page->json, "inlines", shows_inlined);
    page_keyed_index(&page->json, "pairs",
                     profile->pairs == NONE ? NONE : state->functions[profile->pairs]);
    write_paths(page, profile, state->functions);
    write_tallies(&page->json, profile);
    page_write_calls(page, &source, 1);
    page_write_chains(page, &source);
    page_write_watches(page, &source);
}

static void state_free(struct state *state)
{
    headline_free(&state->headline);
    free(state->functions);
}

void export_html(struct writer *out, const struct profile *profile,
                 const struct export_options *options)
{
    struct function_list list = {0};
    struct state first = add_state(&list, profile, options), other = {0};
    struct page page;

    if (options->twin && options->twin->tallies.count > 0)
        other = add_state(&list, options->twin, options);
    page_begin(&page, &first.headline, profile);
    json_boolean(&page.json, "comparison", false);
    write_metrics(&page.json, profile, options->metric);
    write_threads(&page.json, profile);
    write_functions(&page, profile, &list, 0, profile->functions.count);
    write_state(&page, &first, options->metric, options->shows_inlined);
    if (other.profile) {
        size_t start = page_open_compressed(&page.json, "other");

        write_functions(&page, profile, &list, profile->functions.count, list.items.count);
        page_write_findings(&page.json, &other.headline);
        write_state(&page, &other, options->metric, !options->shows_inlined);
        page_close_compressed(&page.json, start);
    }
    page_end(&page, out, options);

    state_free(&first);
    state_free(&other);
    array_free(&list.items);
    map_free(&list.numbers);
    map_free(&list.unmatched);
}
