#include "analyzer/views/annotations.h"

#include "analyzer/views/callers.h"

struct builder {
    struct annotations annotations;
    const struct profile *profile;
    struct map index;
};

// NULL if the site has no line. Valid until the next call.
static struct annotation *annotation_at(struct builder *builder, uint32_t function, uint32_t site)
{
    if (function == NONE || site == NONE || !builder->profile->sites.items[site].source.file)
        return NULL;

    struct source source = builder->profile->sites.items[site].source;
    uint32_t index = map_find_or_append(&builder->index, map_pair(function, source.line),
                                        (uintptr_t)source.file, &builder->annotations.rows,
                                        (struct annotation){function, .source = source});

    return &builder->annotations.rows.items[index];
}

static void add_hit(struct builder *builder, uint32_t function, const struct hit *hit)
{
    struct annotation *row = annotation_at(builder, function, hit->own_site);

    if (row)
        amount_add(&row->self, hit->weight);
    if (hit->site != hit->own_site && (row = annotation_at(builder, function, hit->site)))
        amount_add(&row->inlined, hit->weight);
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct annotation *left = left_item, *right = right_item;

    return COMPARE(left->function, right->function) ?: compare_sources(left->source, right->source);
}

struct annotations annotations_of(const struct profile *profile,
                                  const struct function_table *functions, uint32_t metric)
{
    struct builder builder = {.profile = profile};
    struct call_table calls = call_table_of(profile, functions, metric);

    array_each(call, &calls.rows) {
        struct annotation *row = annotation_at(&builder, call->caller, call->site);

        if (row) {
            amount_add(&row->calls, call->calls);
            row->lacks_calls |=
                profile->pairs != NONE && functions->rows[call->callee].function->is_uncounted;
            amount_add(&row->callees, call->total);
            // Recursive calls overlap.
            row->callees = amount_min(row->callees, functions->rows[call->caller].total[metric]);
        }
    }
    array_each(hit, &profile->hits) {
        if (hit->metric == metric_of_hits(metric))
            add_hit(&builder, functions->row_of[profile->paths.items[hit->path].function], hit);
    }
    call_table_free(&calls);
    map_free(&builder.index);
    array_sort(&builder.annotations.rows, compare_rows);
    return builder.annotations;
}
