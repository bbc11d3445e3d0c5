#include "analyzer/transform/inlines.h"

#include "analyzer/model/labels.h"
#include "analyzer/model/rows.h"
#include "analyzer/model/sites.h"

// Moves a line that is in `*inlining` out to that one's call, if its function is hidden.
static void leave_hidden(const struct profile *profile, const bool *hidden, uint32_t *inlining,
                         struct source *line)
{
    const struct inlining *holder = *inlining == NONE ? NULL : &profile->inlinings.items[*inlining];

    if (holder && hidden[holder->function]) {
        *line = holder->call;
        *inlining = holder->outer;
    }
}

void profile_hide_inlined(struct profile *profile, const bool *hidden)
{
    struct site_index index = {0};

    array_each(inlining, &profile->inlinings)
        leave_hidden(profile, hidden, &inlining->outer, &inlining->call);
    array_each(site, &profile->sites) {
        if (site->inlining == NONE)
            continue;
        leave_hidden(profile, hidden, &site->inlining, &site->innermost);
        site->source = site_choose_line(profile, &index, site);
    }
    site_index_free(&index);
}

struct work {
    struct profile *profile;
    struct profile old;  // only the arrays that are rebuilt
    uint32_t *paths;     // the new index of each old one
    uint32_t *functions; // by inlined function, or NONE
    struct site_index sites;
    ARRAY(uint32_t) latest_tallies; // by new path
    uint32_t thread;                // NONE for the rows of processes, which need no tallies
};

// A site without a chain, on one of the lines of `site`.
static uint32_t site_on(struct work *work, uint32_t site, struct source line)
{
    const struct site *whole = &work->profile->sites.items[site];

    return profile_site(work->profile, &work->sites,
                        (struct site){line, whole->module, whole->address, .inlining = NONE});
}

static uint32_t function_of(struct work *work, uint32_t inlined)
{
    struct profile *profile = work->profile;

    if (work->functions[inlined] == NONE) {
        struct function function = inlined_as_function(&profile->inlined_functions.items[inlined]);

        function.lacks_own_time = profile_has_timing(profile, TIMING_CYCLES);
        work->functions[inlined] = array_append(&profile->functions, function);
    }
    return work->functions[inlined];
}

// Finds or adds the path, and the thread's tally for it.
static uint32_t enter(struct work *work, struct path path)
{
    struct profile *profile = work->profile;
    uint32_t index = profile_path(profile, path);

    if (index == work->latest_tallies.count)
        array_append(&work->latest_tallies, NONE);

    uint32_t *latest = &work->latest_tallies.items[index];

    if (work->thread != NONE &&
        (*latest == NONE || profile->tallies.items[*latest].thread != work->thread))
        *latest = array_append(&profile->tallies, (struct tally){work->thread, index});
    return index;
}

// Goes from `path` through an inlined call and those around it. Each gets an edge with no calls.
static uint32_t enter_inlining(struct work *work, uint32_t path, uint32_t site, uint32_t index)
{
    struct profile *profile = work->profile;
    struct inlining inlining = profile->inlinings.items[index];
    uint32_t caller =
        inlining.outer == NONE ? path : enter_inlining(work, path, site, inlining.outer);
    struct path call = {caller, function_of(work, inlining.function),
                        site_on(work, site, inlining.call)};
    size_t tallies = profile->tallies.count;
    uint32_t callee = enter(work, call);

    if (profile->tallies.count > tallies)
        array_append(&profile->edges, (struct edge){work->thread, caller, callee, call.site,
                                                    .min_ns = INT64_MAX, .max_ns = INT64_MIN});
    // A pair has two functions, so this callee is the caller of a pair of its own.
    if (path_is_of_pairs(profile, caller))
        return enter(work, (struct path){profile->paths.items[caller].parent, call.function, NONE});
    return callee;
}

// Turns an old path, which may be NONE, and a site in its function, into the innermost frame there
// and that frame's own line. Code above a root or a marker has no frame to be inlined into.
static void move_inward(struct work *work, uint32_t *path, uint32_t *site)
{
    const struct profile *profile = work->profile;

    if (*path == NONE)
        return;
    *path = work->paths[*path];
    if (*site == NONE || profile->sites.items[*site].inlining == NONE ||
        profile->functions.items[profile->paths.items[*path].function].is_marker)
        return;
    *path = enter_inlining(work, *path, *site, profile->sites.items[*site].inlining);
    *site = site_on(work, *site, profile->sites.items[*site].innermost);
}

static void add_tally(struct work *work, size_t tally)
{
    uint32_t old = work->old.tallies.items[tally].path;
    struct path path = work->old.paths.items[old];

    move_inward(work, &path.parent, &path.site);
    work->paths[old] = enter(work, path);
    for (uint32_t metric = 0; metric < work->profile->metrics.count; metric++)
        profile_add_value(work->profile, metric, work->latest_tallies.items[work->paths[old]],
                          profile_value(&work->old, metric, tally));
}

static void add_edge(struct work *work, struct edge edge)
{
    move_inward(work, &edge.caller, &edge.site);
    edge.callee = work->paths[edge.callee];
    array_append(&work->profile->edges, edge);
}

static void add_hit(struct work *work, struct hit hit)
{
    struct profile *profile = work->profile;
    uint32_t host = work->paths[hit.path];

    move_inward(work, &hit.path, &hit.site);
    for (uint32_t metric = 0; hit.path != host && metric < profile->metrics.count; metric++) {
        if (metric_of_hits(metric) != hit.metric)
            continue;

        uint32_t from = work->latest_tallies.items[host];
        int64_t moved = amount_clamp(hit.weight, 0, profile_value(profile, metric, from));

        profile_add_value(profile, metric, from, -moved);
        profile_add_value(profile, metric, work->latest_tallies.items[hit.path], moved);
        hit.own_site = hit.site;
    }
    array_append(&profile->hits, hit);
}

static void add_wait(struct work *work, struct wait wait)
{
    move_inward(work, &wait.path, &wait.site);
    array_append(&work->profile->waits, wait);
}

static void add_threads(struct work *work)
{
    const struct profile *old = &work->old;
    size_t tally = 0, edge = 0, hit = 0, wait = 0;

    for (; work->thread < work->profile->threads.count; work->thread++) {
        for (size_t end = rows_end(old, TABLE(tallies), tally, work->thread + 1); tally < end;)
            add_tally(work, tally++);
        for (size_t end = rows_end(old, TABLE(edges), edge, work->thread + 1); edge < end;)
            add_edge(work, old->edges.items[edge++]);
        for (size_t end = rows_end(old, TABLE(hits), hit, work->thread + 1); hit < end;)
            add_hit(work, old->hits.items[hit++]);
        for (size_t end = rows_end(old, TABLE(waits), wait, work->thread + 1); wait < end;)
            add_wait(work, old->waits.items[wait++]);
    }
}

void profile_show_inlined(struct profile *profile)
{
    if (profile->inlinings.count == 0)
        return;

    struct work work = {.profile = profile,
                        .paths = no_indices(profile->paths.count),
                        .functions = no_indices(profile->inlined_functions.count)};

    profile_drop_subtotals(profile);
    map_free(&profile->path_index);
    array_move(&work.old.paths, &profile->paths);
    array_move(&work.old.tallies, &profile->tallies);
    array_move(&work.old.edges, &profile->edges);
    array_move(&work.old.hits, &profile->hits);
    array_move(&work.old.waits, &profile->waits);
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        array_move(&work.old.values[metric], &profile->values[metric]);

    add_threads(&work);
    work.thread = NONE;
    array_each(holder, &profile->holders)
        move_inward(&work, &holder->path, &holder->site);
    array_each(call, &profile->slow_calls)
        call->path = work.paths[call->path];
    array_each(part, &profile->slow_call_parts)
        part->path = part->path == NONE ? NONE : work.paths[part->path];

    map_free(&profile->path_index);
    profile_free(&work.old);
    site_index_free(&work.sites);
    array_free(&work.latest_tallies);
    free(work.paths);
    free(work.functions);
    profile_label(profile);
}
