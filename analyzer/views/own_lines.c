#include "analyzer/views/own_lines.h"

#include "analyzer/base/names.h"
#include "analyzer/model/sites.h"
#include "analyzer/views/summary.h"
#include "system_libraries.h"

#include <string.h>

static const struct own_line no_line = {NONE, NONE};

// "[kernel]" and "[vdso]" count too. A program is the user's wherever it is installed.
static bool is_library_module(const struct module *module)
{
    return module->path[0] == '[' || is_system_library(module->name) ||
           ((starts_with(module->path, "/usr/lib") || starts_with(module->path, "/lib")) &&
            strstr(module->name, ".so"));
}

static void classify(struct own_lines *lines)
{
    const struct profile *profile = lines->profile;
    bool *is_library = memory_allocate(profile->modules.count, sizeof *is_library);
    struct site_index files = {0};

    array_each(module, &profile->modules)
        is_library[module - profile->modules.items] = is_library_module(module);
    array_each(site, &profile->sites)
        lines->is_own_site[site - profile->sites.items] =
            (site->module == NONE || !is_library[site->module]) &&
            source_is_users(&files, site->source);
    array_each(function, &profile->functions)
        lines->is_library_function[function - profile->functions.items] =
            (function->module != NONE && is_library[function->module]) ||
            (function->source.line != 0 ? !source_is_users(&files, function->source)
                                        : strstr(function->name, "@plt") != NULL);
    site_index_free(&files);
    free(is_library);
}

struct own_lines own_lines_of(const struct profile *profile)
{
    struct own_lines lines = {profile, memory_allocate(profile->sites.count, sizeof(bool)),
                              memory_allocate(profile->functions.count, sizeof(bool)),
                              memory_allocate(profile->paths.count, sizeof(uint32_t))};

    classify(&lines);
    for (uint32_t index = 0; index < profile->paths.count; index++) {
        const struct path *path = &profile->paths.items[index];

        if (path->parent == NONE)
            lines.own_calls[index] = NONE;
        else if (path->site != NONE && lines.is_own_site[path->site])
            lines.own_calls[index] = index;
        else // also past a tail call, which has no line, and past code built without -g
            lines.own_calls[index] = lines.own_calls[path->parent];
    }
    return lines;
}

void own_lines_free(struct own_lines *lines)
{
    free(lines->is_own_site);
    free(lines->is_library_function);
    free(lines->own_calls);
}

struct own_line own_line_at(const struct own_lines *lines, uint32_t path, uint32_t site)
{
    const struct path *paths = lines->profile->paths.items;

    if (path == NONE)
        return no_line;
    if (site != NONE && lines->is_own_site[site])
        return (struct own_line){paths[path].function, site};
    if (!lines->is_library_function[paths[path].function] || lines->own_calls[path] == NONE)
        return no_line;

    const struct path *call = &paths[lines->own_calls[path]];

    return (struct own_line){paths[call->parent].function, call->site};
}

uint32_t site_of_hit(const struct own_lines *lines, const struct hit *hit)
{
    return !lines->is_own_site[hit->site] && lines->is_own_site[hit->own_site] ? hit->own_site
                                                                               : hit->site;
}

void visit_placed_values(const struct own_lines *lines, uint32_t metric, placed_visitor *visit,
                         void *context)
{
    const struct profile *profile = lines->profile;

    if (metric == METRIC_CALLS) {
        array_each(edge, &profile->edges) {
            if (edge->calls > 0 && edge->caller != NONE)
                visit(context, edge->caller, edge->site, edge->calls);
        }
        return;
    }

    int64_t *unplaced = path_selves(profile, metric);

    array_each(hit, &profile->hits) {
        int64_t value = amount_clamp(hit->weight, 0, unplaced[hit->path]);

        if (hit->metric == metric_of_hits(metric) && value > 0) {
            unplaced[hit->path] -= value;
            visit(context, hit->path, site_of_hit(lines, hit), value);
        }
    }
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        if (unplaced[path] > 0)
            visit(context, path, NONE, unplaced[path]);
    }
    free(unplaced);
}

// A line may be inlined into several functions. It goes by the one that has the most of it.
struct line_sum {
    int64_t value, in_function;
    uint32_t function;
};

struct lead_finder {
    const struct own_lines *lines;
    const uint32_t *groups; // NULL for the functions
    uint32_t *by_line;
    struct lead *leads;
    ARRAY(struct line_sum) sums;
    ARRAY(int64_t) parts;
    struct map sum_index;  // by group and line
    struct map part_index; // by sum and function
};

static void add_to_lead(struct lead_finder *finder, uint32_t group, struct own_line line,
                        int64_t value)
{
    if (line.site == NONE)
        return;
    line.site = finder->by_line[line.site];

    uint32_t index = map_find_or_append(&finder->sum_index, group, line.site, &finder->sums,
                                        (struct line_sum){0});
    uint32_t part =
        map_find_or_append(&finder->part_index, index, line.function, &finder->parts, 0);
    struct line_sum *sum = &finder->sums.items[index];
    struct lead *lead = &finder->leads[group];

    amount_add(&sum->value, value);
    amount_add(&finder->parts.items[part], value);
    if (finder->parts.items[part] > sum->in_function) {
        sum->in_function = finder->parts.items[part];
        sum->function = line.function;
    }
    if (sum->value > lead->value || (sum->value == lead->value && line.site < lead->line.site))
        *lead = (struct lead){{sum->function, line.site}, sum->value};
}

static void add_placed(void *context, uint32_t path, uint32_t site, int64_t value)
{
    struct lead_finder *finder = context;
    uint32_t function = finder->lines->profile->paths.items[path].function;

    if (!finder->groups || !finder->lines->is_library_function[function] ||
        finder->lines->own_calls[path] == NONE)
        add_to_lead(finder, finder->groups ? finder->groups[path] : function,
                    own_line_at(finder->lines, path, site), value);
}

static void add_library_totals(struct lead_finder *finder, uint32_t metric)
{
    const struct profile *profile = finder->lines->profile;
    int64_t *totals = path_totals(profile, metric);

    for (uint32_t path = 0; path < profile->paths.count; path++) {
        if (totals[path] > 0 &&
            finder->lines->is_library_function[profile->paths.items[path].function])
            add_to_lead(finder, finder->groups[path], own_line_at(finder->lines, path, NONE),
                        totals[path]);
    }
    free(totals);
}

static void add_calls(struct lead_finder *finder)
{
    const struct profile *profile = finder->lines->profile;

    array_each(edge, &profile->edges) {
        uint32_t callee = profile->paths.items[edge->callee].function;

        if (edge->calls > 0 && finder->lines->is_library_function[callee])
            add_to_lead(finder, callee, own_line_at(finder->lines, edge->caller, edge->site),
                        edge->calls);
    }
}

struct lead *leads_of_groups(const struct own_lines *lines, uint32_t metric, const uint32_t *groups,
                             size_t count)
{
    struct lead_finder finder = {lines, groups, sites_by_line(lines->profile),
                                 .leads = memory_allocate(count, sizeof *finder.leads)};

    for (size_t group = 0; group < count; group++)
        finder.leads[group].line = no_line;
    if (metric != METRIC_CALLS)
        visit_placed_values(lines, metric, add_placed, &finder);
    if (groups)
        add_library_totals(&finder, metric);
    else if (metric == METRIC_CALLS)
        add_calls(&finder);
    free(finder.by_line);
    array_free(&finder.sums);
    array_free(&finder.parts);
    map_free(&finder.sum_index);
    map_free(&finder.part_index);
    return finder.leads;
}

struct lead *leads_of(const struct own_lines *lines, uint32_t metric)
{
    return leads_of_groups(lines, metric, NULL, lines->profile->functions.count);
}
