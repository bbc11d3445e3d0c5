// Functions added up by module, or by the source file that defines them.
#include "analyzer/text/view.h"
#include "analyzer/views/stacks.h"

enum { USUAL_ROWS = 20 };

struct group {
    struct figures figures;
    const char *path; // or NULL
    int64_t functions;
    uint32_t open_frames;
    bool is_light_marker;
    bool lacks_calls; // in light mode, it has a function whose calls are a lower bound
};

struct grouping {
    struct report *report;
    ARRAY(struct group) groups;
    uint32_t *members; // by function: its group
};

static void form_groups(struct grouping *grouping, bool by_file)
{
    static const char *const placeholders[] = {[FUNCTION_NATIVE] = "[unknown]",
                                               [FUNCTION_REGION] = "[regions]",
                                               [FUNCTION_GENERATED] = "[generated code]"};
    struct report *report = grouping->report;
    const struct profile *profile = report->profile;
    struct map index = {0};

    for (size_t each = 0; each < profile->functions.count; each++) {
        const struct function *function = &profile->functions.items[each];
        const struct module *module =
            function->module == NONE ? NULL : &profile->modules.items[function->module];
        const char *file = by_file ? function->source.file : NULL;
        const char *marker = light_marker_of(function) == NONE ? NULL : function->name;

        if (each == profile->pairs)
            continue;

        uint32_t *slot = map_slot(&index, (uintptr_t)(marker ?: file),
                                  map_pair(function->kind, file ? NONE : function->module));

        if (*slot == NONE) {
            struct group group = {.is_light_marker = marker != NULL,
                                  .figures = {.name = marker ?: placeholders[function->kind],
                                              .index = grouping->groups.count},
                                  .path = file     ? file
                                          : module ? module->path
                                                   : NULL};

            if (group.path)
                group.figures.name = report_format(report, by_file && !file ? "[%s]" : "%s",
                                                   file_name_of(group.path));
            *slot = array_append(&grouping->groups, group);
        }
        grouping->members[each] = *slot;
        grouping->groups.items[*slot].functions += !function->is_marker;
        grouping->groups.items[*slot].lacks_calls |= report->is_light && function->is_uncounted &&
                                                     !marker &&
                                                     !profile_lacks_hooks(report->profile);
    }
    map_free(&index);
}

// A group's total counts each stack once, however many of its functions are on it.
static void add_up(struct grouping *grouping)
{
    const struct profile *profile = grouping->report->profile;
    uint32_t metric = grouping->report->metric;
    struct stack_walk walk = {0};
    struct stacks stacks;

    for (size_t tally = 0; tally < profile->values[METRIC_CALLS].count; tally++) {
        uint32_t function = profile->paths.items[profile->tallies.items[tally].path].function;

        amount_add(&grouping->groups.items[grouping->members[function]].figures.calls,
                   profile_value(profile, METRIC_CALLS, tally));
    }
    stacks_build(&stacks, profile, metric, (struct stack_options){0});
    while (stacks_step(&stacks, &walk) && walk.node != 0) {
        const struct stack *node = &stacks.nodes.items[walk.node];

        if (node->function == profile->pairs)
            continue;

        struct group *group = &grouping->groups.items[grouping->members[node->function]];

        if (walk.leaving) {
            group->open_frames--;
            continue;
        }
        amount_add(&group->figures.self, node->self);
        if (group->open_frames++ == 0)
            amount_add(&group->figures.total, node->total);
    }
    stacks_free(&stacks);
}

static void add_group(struct report *report, struct table *table, const struct group *group)
{
    const char *path = group->path ? group->path : "";
    struct readable calls = report_sum_of_calls(report, group->figures.calls, group->lacks_calls);

    table_add_row(table, (struct table_row){
                             .name = group->figures.name,
                             .note = arena_copy(&report->arena, path, file_name_of(path) - path),
                             .figure_style = report_heat(report, group->figures.self)});
    table_add_cell(table, report->metric == METRIC_CALLS
                              ? calls.text
                              : report_value(report, NULL, group->figures.self).text);
    table_add_cell(table, report_share(report, group->figures.self).text);
    table_add_cell(table, report_value(report, NULL, group->figures.total).text);
    table_add_cell(table, group->is_light_marker ? "" : calls.text);
    table_add_cell(table, readable_count(group->functions).text);
}

static void write_groups(struct report *report, bool by_file)
{
    const struct table_column columns[] = {{report_self_heading(report), 0},
                                           {"%", 0},
                                           {report_total_heading(report), 2},
                                           {report_calls_heading(report), 1},
                                           {"Functions", 3}};
    struct table table = table_of(columns, by_file ? "File" : "Module", "Directory");
    struct grouping grouping = {
        .report = report,
        .members = memory_allocate(report->profile->functions.count, sizeof(uint32_t))};
    size_t limit = report_limit(report, USUAL_ROWS, SIZE_MAX);
    int64_t rest = 0, rest_value = 0;

    table.has_plain_names = true;
    form_groups(&grouping, by_file);
    add_up(&grouping);
    figures_sort(grouping.groups.items, grouping.groups.count, sizeof(struct group),
                 report->options->sort, SORT_SELF);
    array_each(group, &grouping.groups) {
        if (group->is_light_marker && group->figures.self == 0)
            continue;
        if (table.rows.count < limit) {
            add_group(report, &table, group);
        } else {
            rest++;
            amount_add(&rest_value, group->figures.self);
        }
    }
    report_note_rest(report, rest, by_file ? "file" : "module", by_file ? "files" : "modules",
                     rest_value);
    report_write_table(report, &table);
    array_free(&grouping.groups);
    free(grouping.members);
}

void view_modules(struct report *report)
{
    write_groups(report, false);
}

void view_files(struct report *report)
{
    write_groups(report, true);
}
