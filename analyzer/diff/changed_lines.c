#include "analyzer/diff/changed_lines.h"

#include "analyzer/diff/line_alignment.h"

struct link_lines {
    struct measured_lines sides[SIDE_COUNT];
};

struct collector {
    const struct comparison *comparison;
    ARRAY(struct link_lines) links;
    struct map link_index; // by caller and callee
    bool *is_caller;       // by compared function: of any link

    // Of the side that is being gone through.
    enum side side;
    double *weights;       // by thread: its part in a mean
    struct map line_index; // by link and source
};

static uint32_t function_of(const struct collector *collector, uint32_t path)
{
    const struct comparison *comparison = collector->comparison;
    const struct path *paths = comparison->profiles[collector->side]->paths.items;

    return path == NONE ? NONE : comparison->matches[collector->side][paths[path].function];
}

// `caller` and `callee` are paths, or NONE.
static void add_to_line(struct collector *collector, uint32_t caller, uint32_t callee,
                        uint32_t site, double calls, double value)
{
    const struct comparison *comparison = collector->comparison;
    uint32_t function = function_of(collector, caller);

    if (site == NONE || function == NONE || !collector->is_caller[function])
        return;

    uint32_t link = map_find(&collector->link_index, function, function_of(collector, callee));
    struct source source = comparison->profiles[collector->side]->sites.items[site].source;
    const struct function *holder = comparison->functions.items[function].sides[collector->side];

    if (link == NONE || !source.file || (calls == 0 && value == 0))
        return;

    struct measured_lines *lines = &collector->links.items[link].sides[collector->side];
    uint32_t index = map_find_or_append(
        &collector->line_index, map_pair(link, source.line), (uintptr_t)source.file, &lines->list,
        (struct measured_line){source, site, .offset = (int64_t)source.line - holder->source.line,
                               .is_own = comparison->own_lines[collector->side].is_own_site[site]});

    lines->list.items[index].calls += calls;
    lines->list.items[index].value += value;
}

static void add_paths(struct collector *collector, const struct profile *profile)
{
    double *totals = memory_allocate(profile->paths.count, sizeof *totals);

    array_each(tally, &profile->tallies)
        totals[tally->path] += collector->weights[tally->thread] *
                               (double)profile_value(profile, collector->comparison->metric,
                                                     tally - profile->tallies.items);
    for (uint32_t index = profile->paths.count; index-- > 0;) {
        const struct path *path = &profile->paths.items[index];

        if (path->parent == NONE || totals[index] == 0)
            continue;
        totals[path->parent] += totals[index];
        add_to_line(collector, path->parent, index, path->site, 0, totals[index]);
    }
    free(totals);
}

static void add_side(struct collector *collector, enum side side)
{
    const struct comparison *comparison = collector->comparison;
    const struct profile *profile = comparison->profiles[side];
    double *weights = runs_thread_weights(&comparison->runs[side], profile);

    collector->side = side;
    collector->weights = weights;
    add_paths(collector, profile);
    array_each(edge, &profile->edges)
        add_to_line(collector, edge->caller, edge->callee, edge->site,
                    weights[edge->thread] * (double)edge->calls, 0);
    array_each(hit, &profile->hits) {
        if (hit->metric == metric_of_hits(comparison->metric))
            add_to_line(collector, hit->path, NONE, site_of_hit(&comparison->own_lines[side], hit),
                        0, weights[hit->thread] * (double)hit->weight);
    }
    map_free(&collector->line_index);
    free(weights);
}

// A line of either side, or of both, with new minus old.
struct line_change {
    struct compared_line line;
    bool is_own;
    double calls, value;
    double by_calls; // what the calls that came or went cost
};

static struct line_change change_of(struct line_pair pair, double scale)
{
    static const struct measured_line nothing = {0};
    const struct measured_line *old = pair.old ?: &nothing, *new = pair.new ?: &nothing;
    const struct measured_line *shown = pair.new ?: old;
    double calls =
        figures_are_equal(new->calls, scale * old->calls) ? 0 : new->calls - scale * old->calls;

    return (struct line_change){{shown->source, shown->site, pair.new ? SIDE_NEW : SIDE_OLD},
                                shown->is_own,
                                calls,
                                new->value - scale * old->value,
                                shown->calls > 0 ? calls * shown->value / shown->calls : 0};
}

// `whole` is the change of all the lines. Positive if `left` has more of it.
static int compare_changes(const struct line_change *left, const struct line_change *right,
                           const struct line_change *whole, bool is_by_calls)
{
    double sign = (is_by_calls ? whole->calls : whole->value) < 0 ? -1 : 1;
    double parts[] = {sign * (is_by_calls ? left->calls : left->value),
                      sign * (is_by_calls ? right->calls : right->value)};

    return COMPARE(parts[0] > 0, parts[1] > 0)
               ?: COMPARE(left->is_own, right->is_own)
               ?: (is_by_calls ? COMPARE(sign * left->by_calls, sign * right->by_calls) : 0)
               ?: COMPARE(parts[0], parts[1]);
}

// A pack without chains has all of a function's inlined calls of one callee on a header's line. The
// new line that makes just the calls that were added is then the best guess. Else NULL.
static const struct measured_line *sole_added_line(const struct line_pairs *pairs, double added)
{
    const struct measured_line *found = NULL;
    bool has_merged_lines = false;

    array_each(pair, &pairs->list) {
        has_merged_lines |= pair->old && !pair->old->is_own;
        if (pair->new && pair->new->is_own && figures_are_equal(pair->new->calls, added))
            found = pair->new;
    }
    return has_merged_lines ? found : NULL;
}

static void choose_line(struct compared_link *link, const struct line_pairs *pairs,
                        const struct comparison *comparison)
{
    struct line_change whole = {0}, best = {.line.side = SIDE_NEW};

    array_each(pair, &pairs->list) {
        struct line_change change = change_of(*pair, link->scale);

        whole.calls += change.calls;
        whole.value += change.value;
    }

    bool is_by_calls = link->is_by_calls && whole.calls != 0;

    array_each(pair, &pairs->list) {
        struct line_change change = change_of(*pair, link->scale);

        if (pair == pairs->list.items || compare_changes(&change, &best, &whole, is_by_calls) > 0)
            best = change;
    }

    const struct measured_line *added = is_by_calls ? sole_added_line(pairs, whole.calls) : NULL;

    link->line = added ? (struct compared_line){added->source, added->site, SIDE_NEW} : best.line;
    if (link->callee == NONE &&
        (!best.is_own || best.value / comparison->functions.items[link->caller].own < 0.5))
        link->line.source = (struct source){0};
}

void changed_lines_find(const struct comparison *comparison, struct compared_link *const *links,
                        size_t count)
{
    struct collector collector = {
        comparison, .is_caller = memory_allocate(comparison->functions.count, sizeof(bool))};

    for (size_t index = 0; index < count; index++) {
        collector.is_caller[links[index]->caller] = true;
        map_find_or_append(&collector.link_index, links[index]->caller, links[index]->callee,
                           &collector.links, (struct link_lines){0});
    }
    for (enum side side = 0; count > 0 && side < SIDE_COUNT; side++)
        add_side(&collector, side);
    for (size_t index = 0; index < count; index++) {
        struct compared_link *link = links[index];
        struct measured_lines *sides =
            collector.links.items[map_find(&collector.link_index, link->caller, link->callee)]
                .sides;
        struct line_pairs pairs = lines_align(&sides[SIDE_OLD], &sides[SIDE_NEW], link->scale);

        choose_line(link, &pairs, comparison);
        array_free(&pairs.list);
    }
    array_each(lines, &collector.links) {
        for (enum side side = 0; side < SIDE_COUNT; side++)
            array_free(&lines->sides[side].list);
    }
    array_free(&collector.links);
    map_free(&collector.link_index);
    free(collector.is_caller);
}
