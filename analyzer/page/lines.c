#include "analyzer/page/lines.h"

#include "analyzer/model/paths.h"
#include "analyzer/model/rows.h"
#include "analyzer/views/annotations.h"
#include "analyzer/views/own_lines.h"

#include <string.h>

void line_tables_start(struct line_tables *tables, struct page *page, struct metric_list metrics)
{
    *tables = (struct line_tables){.page = page, .metrics = metrics};
    page_rows_start(&tables->leads);
    page_rows_start(&tables->outer_lines);
}

// Whether a library's function has a value, all of which is in its callees.
static bool has_only_total(const struct scope *scope, const struct own_lines *lines,
                           uint32_t function, uint32_t metric)
{
    const struct function_row *row = &scope->functions.rows[scope->functions.row_of[function]];

    return lines->is_library_function[function] && row->self[metric] == 0 && row->total[metric] > 0;
}

// As leads_of, by totals. NULL if no function `has_only_total`.
static struct lead *leads_by_total(const struct scope *scope, const struct own_lines *lines,
                                   uint32_t metric)
{
    const struct profile *profile = scope->profile;
    uint32_t count = profile->functions.count, first = 0;

    while (first < count && !has_only_total(scope, lines, first, metric))
        first++;
    if (first == count)
        return NULL;

    bool *is_outermost = outermost_paths(profile);
    uint32_t *groups = memory_allocate(profile->paths.count, sizeof *groups);

    // A recursive call is already in its outermost caller's total, so it goes to a spare group.
    for (size_t path = 0; path < profile->paths.count; path++)
        groups[path] = is_outermost[path] ? profile->paths.items[path].function : count;

    struct lead *leads = leads_of_groups(lines, metric, groups, count + 1);

    free(groups);
    free(is_outermost);
    return leads;
}

// For each of the libraries' functions, the user's line that leads to most of its self value, or
// if it has none, of its total.
static void add_leads(struct line_tables *tables, const struct scope *scope)
{
    const struct profile *profile = scope->profile;
    struct own_lines lines = own_lines_of(profile);
    struct json *json = &tables->leads.json;
    bool has_libraries = memchr(lines.is_library_function, true, profile->functions.count);

    array_each(metric, &tables->metrics) {
        if (!has_libraries)
            break;

        struct lead *by_self = leads_of(&lines, *metric);
        struct lead *by_total = leads_by_total(scope, &lines, *metric);

        for (uint32_t function = 0; function < profile->functions.count; function++) {
            bool is_of_total = has_only_total(scope, &lines, function, *metric);
            struct lead lead = (is_of_total ? by_total : by_self)[function];

            if (lead.value == 0 || !lines.is_library_function[function])
                continue;
            page_index(json, scope->thread);
            page_index(json, metric - tables->metrics.items);
            page_index(json, index_in_page(scope, function));
            page_index(json, index_in_page(scope, lead.line.function));
            page_index(json, page_site_of(&tables->page->sources, profile, lead.line.site));
            json_integer(json, NULL, lead.value);
            json_integer(json, NULL, is_of_total);
        }
        free(by_self);
        free(by_total);
    }
    own_lines_free(&lines);
}

// What inlined code adds to the lines that lead to it; the other tables have its own lines.
static void add_outer_lines(struct line_tables *tables, const struct scope *scope)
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

void line_tables_add(struct line_tables *tables, const struct scope *scope)
{
    if (scope->source->has_sites && scope->profile->inlinings.count > 0)
        add_outer_lines(tables, scope);
    if (scope->source->side == NONE)
        add_leads(tables, scope);
}

static void write_lines(struct page *page, const struct page_call_source *source)
{
    const struct profile *profile = source->profile;
    // Its hits name the page's functions in place of paths, and the page's sites.
    struct profile sums = {0};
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

void line_tables_finish(struct line_tables *tables, const struct page_call_source *sources,
                        size_t count)
{
    struct page *page = tables->page;

    page_rows_finish(&tables->leads, &page->json, "leads",
                     (const char *[]){"thread", "metric", "function", "owner", "site", "value",
                                      "ofTotal", NULL});
    page_rows_finish(
        &tables->outer_lines, &page->json, "outerLines",
        (const char *[]){"thread", "metric", "function", "site", "value", "low", NULL});

    page_open_table(&page->json, "lines",
                    (const char *[]){"thread", "function", "site", "metric", "value", NULL});
    for (size_t index = 0; index < count; index++) {
        if (sources[index].has_sites)
            write_lines(page, &sources[index]);
    }
    page_close_table(&page->json);
}
