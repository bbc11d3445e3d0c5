#include "analyzer/transform/thread_slice.h"

#include "analyzer/model/rows.h"
#include "analyzer/model/sites.h"

#include <string.h>

static const int own_tables[] = {TABLE(processes), TABLE(threads), TABLE(functions), TABLE(sites),
                                 TABLE(paths),     TABLE(tallies), TABLE(edges),     TABLE(hits)};

static void find_held_threads(struct graph *held, const struct profile *whole)
{
    ARRAY(struct arc) arcs = {0};

    for (uint32_t thread = 0; thread < whole->threads.count; thread++) {
        if (thread_with_tallies(whole, thread) != thread)
            array_append(&arcs, (struct arc){thread_with_tallies(whole, thread), thread});
    }
    graph_build(held, whole->threads.count, arcs.items, arcs.count);
    array_free(&arcs);
}

struct thread_slice thread_slice_start(const struct profile *whole)
{
    struct thread_slice slice = {.profile = *whole,
                                 .whole = whole,
                                 .sites_by_line = sites_by_line(whole),
                                 .sliced_functions = no_indices(whole->functions.count),
                                 .sliced_sites = no_indices(whole->sites.count),
                                 .sliced_paths = no_indices(whole->paths.count)};

    for (int table = 0; table < TABLE_COUNT; table++) {
        if (table_is_owned(table))
            *profile_rows(&slice.profile, table) = (struct rows){0};
    }
    for (size_t index = 0; index < COUNT_OF(own_tables); index++)
        *profile_rows(&slice.profile, own_tables[index]) = (struct rows){0};
    memset(slice.profile.values, 0, sizeof slice.profile.values);
    find_held_threads(&slice.held_threads, whole);
    return slice;
}

static void clear(struct thread_slice *slice)
{
    array_each(function, &slice->functions)
        slice->sliced_functions[*function] = NONE;
    array_each(site, &slice->sites)
        slice->sliced_sites[*site] = NONE;
    array_each(path, &slice->paths)
        slice->sliced_paths[*path] = NONE;
    slice->functions.count = slice->sites.count = slice->paths.count = 0;
    for (size_t index = 0; index < COUNT_OF(own_tables); index++)
        profile_rows(&slice->profile, own_tables[index])->count = 0;
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        slice->profile.values[metric].count = 0;
}

// The thread comes first, then those whose figures it holds.
static void take_threads(struct thread_slice *slice)
{
    const struct profile *whole = slice->whole;
    const struct graph *held = &slice->held_threads;

    array_append(&slice->profile.threads, whole->threads.items[slice->thread]);
    for (size_t arc = held->starts[slice->thread]; arc < held->starts[slice->thread + 1]; arc++)
        array_append(&slice->profile.threads, whole->threads.items[held->targets[arc]]);
    array_each(thread, &slice->profile.threads) {
        thread->process =
            array_append(&slice->profile.processes, whole->processes.items[thread->process]);
        thread->holder = thread->holder == NONE ? NONE : 0;
        thread->pool = NONE;
    }
}

static uint32_t take_function(struct thread_slice *slice, uint32_t function)
{
    if (slice->sliced_functions[function] == NONE) {
        slice->sliced_functions[function] = array_append(&slice->functions, function);
        array_append(&slice->profile.functions, slice->whole->functions.items[function]);
    }
    return slice->sliced_functions[function];
}

static void want_site(struct thread_slice *slice, uint32_t site)
{
    if (site != NONE && slice->sliced_sites[site] == NONE) {
        slice->sliced_sites[site] = array_append(&slice->sites, site);
        want_site(slice, slice->sites_by_line[site]);
    }
}

static uint32_t sliced(const uint32_t *indices, uint32_t index)
{
    return index == NONE ? NONE : indices[index];
}

// A thread has one tally for a path, after that of the path's parent.
static void take_tally(struct thread_slice *slice, size_t tally)
{
    const struct profile *whole = slice->whole;
    uint32_t original = whole->tallies.items[tally].path;
    struct path path = whole->paths.items[original];

    path.parent = sliced(slice->sliced_paths, path.parent);
    path.function = take_function(slice, path.function);
    want_site(slice, path.site);
    slice->sliced_paths[original] = array_append(&slice->profile.paths, path);
    array_append(&slice->paths, original);

    size_t taken =
        array_append(&slice->profile.tallies, (struct tally){0, slice->sliced_paths[original]});

    for (uint32_t metric = 0; metric < whole->metrics.count; metric++) {
        if (tally < whole->values[metric].count)
            profile_add_value(&slice->profile, metric, taken, whole->values[metric].items[tally]);
    }
}

// Each names only paths for which its thread has tallies.
static void take_edges_and_hits(struct thread_slice *slice)
{
    const struct profile *whole = slice->whole;
    size_t edges_end = rows_end(whole, TABLE(edges), slice->next.edge, slice->thread + 1);
    size_t hits_end = rows_end(whole, TABLE(hits), slice->next.hit, slice->thread + 1);

    for (; slice->next.edge < edges_end; slice->next.edge++) {
        struct edge edge = whole->edges.items[slice->next.edge];

        edge.thread = 0;
        edge.caller = sliced(slice->sliced_paths, edge.caller);
        edge.callee = slice->sliced_paths[edge.callee];
        want_site(slice, edge.site);
        array_append(&slice->profile.edges, edge);
    }
    for (; slice->next.hit < hits_end; slice->next.hit++) {
        struct hit hit = whole->hits.items[slice->next.hit];

        hit.thread = 0;
        hit.path = slice->sliced_paths[hit.path];
        want_site(slice, hit.site);
        want_site(slice, hit.own_site);
        array_append(&slice->profile.hits, hit);
    }
}

static int compare_indices(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

// Views settle ties between lines by the order of their first sites, which is therefore kept.
static void take_sites(struct thread_slice *slice)
{
    struct profile *profile = &slice->profile;

    array_sort(&slice->sites, compare_indices);
    array_each(site, &slice->sites)
        slice->sliced_sites[*site] =
            array_append(&profile->sites, slice->whole->sites.items[*site]);
    array_each(path, &profile->paths)
        path->site = sliced(slice->sliced_sites, path->site);
    array_each(edge, &profile->edges)
        edge->site = sliced(slice->sliced_sites, edge->site);
    array_each(hit, &profile->hits) {
        hit->site = slice->sliced_sites[hit->site];
        hit->own_site = slice->sliced_sites[hit->own_site];
    }
}

bool thread_slice_next(struct thread_slice *slice)
{
    const struct profile *whole = slice->whole;

    if (slice->next.tally == whole->tallies.count)
        return false;
    clear(slice);
    slice->thread = whole->tallies.items[slice->next.tally].thread;
    take_threads(slice);
    for (; slice->next.tally < whole->tallies.count &&
           whole->tallies.items[slice->next.tally].thread == slice->thread;
         slice->next.tally++)
        take_tally(slice, slice->next.tally);
    take_edges_and_hits(slice);
    take_sites(slice);
    slice->profile.shortened = sliced(slice->sliced_functions, whole->shortened);
    slice->profile.pairs = sliced(slice->sliced_functions, whole->pairs);
    return true;
}

void thread_slice_free(struct thread_slice *slice)
{
    for (size_t index = 0; index < COUNT_OF(own_tables); index++)
        array_free(profile_rows(&slice->profile, own_tables[index]));
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        array_free(&slice->profile.values[metric]);
    array_free(&slice->functions);
    array_free(&slice->sites);
    array_free(&slice->paths);
    graph_free(&slice->held_threads);
    free(slice->sliced_functions);
    free(slice->sites_by_line);
    free(slice->sliced_sites);
    free(slice->sliced_paths);
}
