#include "analyzer/views/lines.h"

static int compare_places(const void *left_item, const void *right_item)
{
    const struct hot_line *left = left_item, *right = right_item;

    return compare_sources(left->source, right->source) ?: COMPARE(left->function, right->function);
}

static int compare_lines(const void *left_item, const void *right_item, void *context)
{
    const struct hot_line *left = left_item, *right = right_item;
    uint32_t metric = *(const uint32_t *)context;

    return COMPARE(right->self[metric], left->self[metric]) ?: compare_places(left, right);
}

struct builder {
    const struct profile *profile;
    const struct own_lines *own;
    struct line_request request;
    struct hot_lines table;
    struct map index;
};

static bool has_line(const struct profile *profile, uint32_t site)
{
    return site != NONE && profile->sites.items[site].source.file;
}

static struct hot_line *row_for(struct builder *builder, uint32_t function, uint32_t site)
{
    struct source source = builder->profile->sites.items[site].source;
    uint32_t row =
        map_find_or_append(&builder->index, map_pair(function, source.line), (uintptr_t)source.file,
                           &builder->table.rows, (struct hot_line){function, .source = source});

    return &builder->table.rows.items[row];
}

static struct hot_lines finish(struct builder *builder, uint32_t metric, enum sort_key key)
{
    map_free(&builder->index);
    if (key == SORT_NAME)
        array_sort(&builder->table.rows, compare_places);
    else
        array_sort_with(&builder->table.rows, compare_lines, &metric);
    return builder->table;
}

struct hot_lines hot_lines_of(const struct profile *profile, uint32_t metric, enum sort_key key)
{
    struct builder builder = {.profile = profile};

    array_each(hit, &profile->hits) {
        uint32_t function = profile->paths.items[hit->path].function;

        if (has_line(profile, hit->site))
            amount_add(&row_for(&builder, function, hit->site)->self[hit->metric], hit->weight);
    }
    array_each(row, &builder.table.rows)
        row->self[METRIC_CPU] = row->self[metric_of_hits(METRIC_CPU)];
    return finish(&builder, metric, key);
}

static void add_value(void *context, uint32_t path, uint32_t site, int64_t value)
{
    struct builder *builder = context;
    const struct line_request *request = &builder->request;
    uint32_t function = builder->profile->paths.items[path].function;
    struct own_line line = own_line_at(builder->own, path, site);

    if (line.site == NONE || (request->keeps_library_lines && has_line(builder->profile, site)))
        line = (struct own_line){function, site};
    if (!request->chosen[function] && !request->chosen[line.function])
        return;
    if (!has_line(builder->profile, line.site)) {
        amount_add(&builder->table.unplaced, value);
        return;
    }

    struct hot_line *row = row_for(builder, line.function, line.site);

    amount_add(&row->self[request->metric], value);
    amount_add(&row->in_libraries, line.site == site ? 0 : value);
    if (value > row->greatest_part.value) {
        row->greatest_part.function = function;
        row->greatest_part.value = value;
    }
}

struct hot_lines own_hot_lines_of(const struct own_lines *lines, struct line_request request)
{
    struct builder builder = {lines->profile, lines, .request = request};

    visit_placed_values(lines, request.metric, add_value, &builder);
    return finish(&builder, request.metric, request.key);
}
