#include "analyzer/export/callgrind_costs.h"

#include "analyzer/export/labels.h"
#include "analyzer/model/paths.h"
#include "analyzer/views/self_parts.h"
#include "analyzer/views/summary.h"

struct builder {
    const struct profile *profile;
    struct cost_table *table;
    struct map index;
    struct map pairs; // by caller and callee: a row that has calls of light mode's
};

static size_t add_zeros(struct cost_table *table)
{
    for (size_t event = 0; event < table->events.count; event++)
        array_append(&table->values, 0);
    return table->values.count - table->events.count;
}

// An empty row for a line of the function that `path`, which may be NONE, ends in.
static struct cost cost_of(const struct profile *profile, uint32_t path, uint32_t site,
                           uint32_t callee)
{
    struct cost cost = {.function = NONE, .callee = callee};

    if (path != NONE) {
        cost.function = profile->paths.items[path].function;
        cost.line = line_within(profile, cost.function, site);
    }
    return cost;
}

// A call that has no count is written as one call. So where light mode counted a pair on other
// lines than a sample found it on, the sample's cost joins the count.
static struct cost *cost_at(struct builder *builder, uint32_t path, uint32_t site, uint32_t callee)
{
    struct cost cost = cost_of(builder->profile, path, site, callee);
    uint32_t pair = map_find(&builder->pairs, cost.function, callee);

    if (pair != NONE &&
        map_find(&builder->index, map_pair(cost.function, cost.line), callee) == NONE)
        return &builder->table->rows.items[pair];

    uint32_t *slot = map_slot(&builder->index, map_pair(cost.function, cost.line), callee);

    if (*slot == NONE) {
        cost.first_value = add_zeros(builder->table);
        *slot = array_append(&builder->table->rows, cost);
    }
    return &builder->table->rows.items[*slot];
}

static void add_own_cost(void *context, const struct self_part *part)
{
    struct builder *builder = context;
    struct cost_table *table = builder->table;
    size_t first = cost_at(builder, part->path, part->site, NONE)->first_value;

    for (size_t event = 0; event < table->events.count; event++) {
        int64_t value = part->amounts.values[table->events.items[event]];

        amount_add(&table->values.items[first + event], value);
        amount_add(&table->values.items[event], value);
    }
}

static void add_call_costs(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    struct cost_table *table = builder->table;
    bool *is_outermost = outermost_paths(profile);
    size_t *firsts = memory_allocate(profile->paths.count, sizeof *firsts); // 0 if it costs nothing

    for (size_t index = 0; index < profile->paths.count; index++) {
        const struct path *path = &profile->paths.items[index];

        if (is_outermost[index] && !path_is_of_pairs(profile, index))
            firsts[index] = cost_at(builder, path->parent, path->site, path->function)->first_value;
    }
    for (size_t event = 0; event < table->events.count; event++) {
        int64_t *totals = path_totals(profile, table->events.items[event]);

        for (size_t path = 0; path < profile->paths.count; path++) {
            if (firsts[path] != 0)
                amount_add(&table->values.items[firsts[path] + event], totals[path]);
        }
        free(totals);
    }
    free(firsts);
    free(is_outermost);
}

static struct cost *add_calls(struct builder *builder, const struct edge *edge)
{
    struct cost *cost = cost_at(builder, edge->caller, edge->site,
                                builder->profile->paths.items[edge->callee].function);

    amount_add(&cost->calls, edge->calls);
    return cost;
}

static void add_pairs(struct builder *builder, size_t calls_event)
{
    struct cost_table *table = builder->table;

    array_each(edge, &builder->profile->edges) {
        if (path_is_of_pairs(builder->profile, edge->callee)) {
            size_t first = add_calls(builder, edge)->first_value;

            amount_add(&table->values.items[first + calls_event], edge->calls);
        }
    }
    array_each(cost, &table->rows)
        *map_slot(&builder->pairs, cost->function, cost->callee) = cost - table->rows.items;
}

static int compare_costs(const void *left_item, const void *right_item)
{
    const struct cost *left = left_item, *right = right_item;

    return COMPARE(left->function, right->function)
               ?: COMPARE(left->line, right->line)
               ?: COMPARE(right->callee, left->callee);
}

void cost_table_build(struct cost_table *table, const struct profile *profile, uint32_t first)
{
    struct builder builder = {.profile = profile, .table = table};
    struct metric_list distinct = profile_distinct_metrics(profile);
    size_t calls_event = 0;

    *table = (struct cost_table){0};
    array_append(&table->events, first);
    array_each(metric, &distinct) {
        if (*metric == first)
            continue;
        if (*metric == METRIC_CALLS)
            calls_event = table->events.count;
        array_append(&table->events, *metric);
    }
    add_zeros(table);
    add_pairs(&builder, calls_event);
    visit_self_parts(profile, add_own_cost, &builder);
    add_call_costs(&builder);
    array_each(edge, &profile->edges) {
        if (!path_is_of_pairs(profile, edge->callee))
            add_calls(&builder, edge);
    }
    array_sort(&table->rows, compare_costs);
    map_free(&builder.index);
    map_free(&builder.pairs);
}

void cost_table_free(struct cost_table *table)
{
    array_free(&table->rows);
    array_free(&table->events);
    array_free(&table->values);
}
