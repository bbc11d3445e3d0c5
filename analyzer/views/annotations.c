#include "analyzer/views/annotations.h"

#include "analyzer/model/rows.h"
#include "analyzer/model/sites.h"
#include "analyzer/views/callers.h"

struct builder {
    struct annotations annotations;
    const struct profile *profile;
    const struct function_table *functions;
    uint32_t metric;
    bool has_own_lines; // hits have been added to those
    struct map index;
    struct site_index files;
};

struct outer_lines {
    struct source items[LONGEST_INLINE_CHAIN];
    size_t count;
};

// Valid until the next call.
static struct annotation *annotation_at(struct builder *builder, uint32_t function,
                                        struct source source)
{
    uint32_t index = map_find_or_append(&builder->index, map_pair(function, source.line),
                                        (uintptr_t)source.file, &builder->annotations.rows,
                                        (struct annotation){function, .source = source});

    return &builder->annotations.rows.items[index];
}

static bool is_same_line(struct source left, struct source right)
{
    return left.file == right.file && left.line == right.line;
}

// Each once, though a recursive function may be inlined into itself.
static void find_outer_lines(struct builder *builder, uint32_t index, struct outer_lines *lines)
{
    const struct site *site = &builder->profile->sites.items[index];
    const struct inlining *inlinings = builder->profile->inlinings.items;
    bool is_outside = is_same_line(site_innermost(site), site->source);

    lines->count = 0;
    for (uint32_t at = site->inlining; at != NONE && lines->count < LONGEST_INLINE_CHAIN;
         at = inlinings[at].outer) {
        struct source call = inlinings[at].call;
        bool is_shown = is_same_line(call, site->source);
        bool is_wanted = is_outside && !is_shown && call.file &&
                         (inlinings[at].outer == NONE || source_is_users(&builder->files, call));

        is_outside |= is_shown;
        array_each(earlier, lines)
            is_wanted &= !is_same_line(*earlier, call);
        if (is_wanted)
            lines->items[lines->count++] = call;
    }
}

// Recursive calls overlap.
static void add_callees(const struct builder *builder, struct annotation *row,
                        const struct call_row *call)
{
    const struct function *callee = builder->functions->rows[call->callee].function;

    if (function_bound(callee, builder->metric) != BOUND_NONE)
        row->low_callee = callee;
    row->callees = amount_min(amount_sum(row->callees, call->total),
                              builder->functions->rows[row->function].total[builder->metric]);
}

static void add_calls(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    struct call_table calls = call_table_of(profile, builder->functions, builder->metric);

    array_each(call, &calls.rows) {
        if (call->caller == NONE || call->site == NONE ||
            !profile->sites.items[call->site].source.file)
            continue;

        struct annotation *row =
            annotation_at(builder, call->caller, profile->sites.items[call->site].source);

        amount_add(&row->calls, call->calls);
        row->lacks_calls |=
            profile->pairs != NONE && builder->functions->rows[call->callee].function->is_uncounted;
        add_callees(builder, row, call);
    }
    call_table_free(&calls);
}

// NONE for a hit of another metric.
static uint32_t function_of_hit(const struct builder *builder, const struct hit *hit)
{
    return hit->metric == metric_of_hits(builder->metric)
               ? builder->functions->row_of[builder->profile->paths.items[hit->path].function]
               : NONE;
}

static bool is_own_line(const struct builder *builder, const struct hit *hit, struct source source)
{
    return is_same_line(source, builder->profile->sites.items[hit->own_site].source);
}

static void add_weight(struct builder *builder, const struct hit *hit, struct source source)
{
    if (!source.file)
        return;

    struct annotation *row = annotation_at(builder, function_of_hit(builder, hit), source);

    amount_add(is_own_line(builder, hit, source) ? &row->self : &row->inlined, hit->weight);
}

// A pack without chains has no outer lines, but it has the function's own.
static void add_hits(struct builder *builder)
{
    const struct site *sites = builder->profile->sites.items;

    array_each(hit, &builder->profile->hits) {
        if (function_of_hit(builder, hit) == NONE)
            continue;
        add_weight(builder, hit, sites[hit->own_site].source);
        if (!is_own_line(builder, hit, sites[hit->site].source))
            add_weight(builder, hit, sites[hit->site].source);
    }
    builder->has_own_lines = true;
}

static void add_outer_lines(struct builder *builder)
{
    const struct profile *profile = builder->profile;
    uint32_t *groups = no_indices(profile->sites.count);
    struct outer_lines lines;
    struct call_table calls = {0};
    bool has_any = false;

    for (uint32_t site = 0; site < profile->sites.count; site++) {
        find_outer_lines(builder, site, &lines);
        groups[site] = lines.count > 0 ? site : NONE;
        has_any |= lines.count > 0;
    }
    if (has_any)
        calls = call_table_of_sites(profile, builder->functions, builder->metric, groups);
    array_each(call, &calls.rows) {
        if (call->caller == NONE || call->total == 0)
            continue;
        find_outer_lines(builder, call->site, &lines);
        array_each(line, &lines)
            add_callees(builder, annotation_at(builder, call->caller, *line), call);
    }
    array_each(hit, &profile->hits) {
        if (groups[hit->site] == NONE || function_of_hit(builder, hit) == NONE)
            continue;
        find_outer_lines(builder, hit->site, &lines);
        array_each(line, &lines) {
            if (!builder->has_own_lines || !is_own_line(builder, hit, *line))
                add_weight(builder, hit, *line);
        }
    }
    call_table_free(&calls);
    free(groups);
}

static int compare_rows(const void *left_item, const void *right_item)
{
    const struct annotation *left = left_item, *right = right_item;

    return COMPARE(left->function, right->function) ?: compare_sources(left->source, right->source);
}

static struct annotations finish(struct builder *builder)
{
    map_free(&builder->index);
    site_index_free(&builder->files);
    array_sort(&builder->annotations.rows, compare_rows);
    return builder->annotations;
}

struct annotations annotations_of(const struct profile *profile,
                                  const struct function_table *functions, uint32_t metric)
{
    struct builder builder = {.profile = profile, .functions = functions, .metric = metric};

    add_calls(&builder);
    add_hits(&builder);
    add_outer_lines(&builder);
    return finish(&builder);
}

struct annotations outer_annotations_of(const struct profile *profile,
                                        const struct function_table *functions, uint32_t metric)
{
    struct builder builder = {.profile = profile, .functions = functions, .metric = metric};

    add_outer_lines(&builder);
    return finish(&builder);
}
