#include "analyzer/transform/reduce.h"

// What becomes of one of the old paths.
struct fate {
    uint32_t path; // the new one that has its values; NONE until it is needed
    uint32_t site; // of the outermost hidden call that it ends with
    bool is_focused, is_ignored;
    uint32_t reached_by; // the latest thread to have a kept stack through it, plus 1
    int64_t kept_ns;     // in that thread, with all below
    uint32_t tally;      // in that thread; NONE until it has one
};

struct work {
    struct profile *profile;
    const struct reduction *reduction;
    struct profile old; // only the arrays that are rebuilt
    struct fate *fates;
    uint32_t *functions;            // the new index of each old one, or NONE
    uint32_t *threads;              // likewise
    uint32_t hidden_marker;         // or NONE
    ARRAY(uint32_t) latest_tallies; // by new path
};

static bool is_marked(const bool *marks, uint32_t index)
{
    return marks && marks[index];
}

static bool is_hidden(const struct work *work, uint32_t path)
{
    uint32_t function = work->old.paths.items[path].function;

    return is_marked(work->reduction->hidden, function) &&
           !work->old.functions.items[function].is_marker;
}

static bool is_kept(const struct work *work, uint32_t thread, uint32_t path)
{
    const struct fate *fate = &work->fates[path];

    return work->threads[thread] != NONE && fate->is_focused && !fate->is_ignored;
}

static void judge_paths(struct work *work)
{
    const struct fate root = {.site = NONE, .is_focused = !work->reduction->focused};

    for (uint32_t index = 0; index < work->old.paths.count; index++) {
        const struct path *path = &work->old.paths.items[index];
        const struct fate *parent = path->parent == NONE ? &root : &work->fates[path->parent];
        bool follows_hidden = path->parent != NONE && is_hidden(work, path->parent);

        work->fates[index] = (struct fate){
            .path = NONE,
            .site = follows_hidden ? parent->site : path->site,
            .is_focused = parent->is_focused || is_marked(work->reduction->focused, path->function),
            .is_ignored = parent->is_ignored || is_marked(work->reduction->ignored, path->function),
        };
    }
}

static uint32_t *unassigned(size_t count)
{
    uint32_t *indices = memory_allocate(count, sizeof *indices);

    for (size_t index = 0; index < count; index++)
        indices[index] = NONE;
    return indices;
}

static void keep_threads(struct work *work)
{
    struct profile *profile = work->profile;
    uint32_t *processes = unassigned(profile->processes.count);
    size_t threads = 0, kept = 0, mappings = 0, gauges = 0;

    for (size_t index = 0; index < profile->threads.count; index++) {
        if (work->reduction->kept_threads && !work->reduction->kept_threads[index])
            continue;
        processes[profile->threads.items[index].process] = 0;
        profile->threads.items[threads] = profile->threads.items[index];
        work->threads[index] = threads++;
    }
    for (size_t index = 0; index < profile->processes.count; index++) {
        if (work->reduction->kept_threads && processes[index] == NONE)
            continue;
        profile->processes.items[kept] = profile->processes.items[index];
        processes[index] = kept++;
    }
    profile->threads.count = threads;
    profile->processes.count = kept;
    array_each(thread, &profile->threads) {
        thread->process = processes[thread->process];
        thread->pool = thread->pool == NONE ? NONE : work->threads[thread->pool];
        thread->holder = thread->holder == NONE ? NONE : work->threads[thread->holder];
    }
    array_each(mapping, &profile->mappings) {
        if ((mapping->process = processes[mapping->process]) != NONE)
            profile->mappings.items[mappings++] = *mapping;
    }
    profile->mappings.count = mappings;
    array_each(gauge, &profile->gauges) {
        if ((gauge->process = processes[gauge->process]) != NONE)
            profile->gauges.items[gauges++] = *gauge;
    }
    profile->gauges.count = gauges;
    free(processes);
}

static uint32_t new_function(struct work *work, uint32_t old)
{
    if (work->functions[old] == NONE)
        work->functions[old] =
            array_append(&work->profile->functions, work->old.functions.items[old]);
    return work->functions[old];
}

static uint32_t hidden_root(struct work *work)
{
    struct profile *profile = work->profile;

    if (work->hidden_marker == NONE) {
        const char *name = intern(&profile->strings, "[hidden]");
        struct function marker = {
            .name = name, .symbol = name, .signature = name, .module = NONE, .is_marker = true};

        for (uint32_t old = 0; old < work->old.functions.count; old++) {
            if (work->old.functions.items[old].name == name)
                work->hidden_marker = new_function(work, old);
        }
        if (work->hidden_marker == NONE)
            work->hidden_marker = array_append(&profile->functions, marker);
    }
    return profile_path(profile, (struct path){NONE, work->hidden_marker, NONE});
}

// The path's parent has been placed.
static uint32_t place_path(struct work *work, uint32_t old)
{
    const struct path *path = &work->old.paths.items[old];
    struct fate *fate = &work->fates[old];
    uint32_t parent = path->parent == NONE ? NONE : work->fates[path->parent].path;

    if (fate->path == NONE && is_hidden(work, old)) {
        fate->path = parent == NONE ? hidden_root(work) : parent;
        work->profile->functions.items[work->profile->paths.items[fate->path].function]
            .waits_in_mpi |= work->old.functions.items[path->function].waits_in_mpi;
    } else if (fate->path == NONE) {
        fate->path = profile_path(
            work->profile, (struct path){parent, new_function(work, path->function), fate->site});
    }
    return fate->path;
}

static uint32_t tally_of(struct work *work, uint32_t thread, uint32_t path)
{
    while (work->latest_tallies.count <= path)
        array_append(&work->latest_tallies, NONE);

    uint32_t *latest = &work->latest_tallies.items[path];

    if (*latest == NONE || work->profile->tallies.items[*latest].thread != thread)
        *latest = profile_add_tally(work->profile, (struct tally){thread, path});
    return *latest;
}

static bool is_reached(const struct work *work, uint32_t thread, uint32_t path)
{
    return path == NONE || work->fates[path].reached_by == thread + 1;
}

// The callers of a kept stack stay, with their calls, to show how it was reached.
static void find_reached(struct work *work, size_t first, size_t end)
{
    const struct tally *tallies = work->old.tallies.items;
    uint32_t thread = tallies[first].thread;

    for (size_t index = first; index < end; index++)
        work->fates[tallies[index].path].kept_ns = 0;
    for (size_t index = end; index-- > first;) {
        uint32_t path = tallies[index].path, parent = work->old.paths.items[path].parent;

        if (is_kept(work, thread, path)) {
            work->fates[path].reached_by = thread + 1;
            amount_add(&work->fates[path].kept_ns, profile_value(&work->old, METRIC_TIME, index));
        }
        if (is_reached(work, thread, path) && parent != NONE) {
            work->fates[parent].reached_by = thread + 1;
            amount_add(&work->fates[parent].kept_ns, work->fates[path].kept_ns);
        }
    }
}

static void keep_tallies(struct work *work, size_t first, size_t end)
{
    const struct tally *tallies = work->old.tallies.items;
    uint32_t thread = tallies[first].thread;

    for (size_t index = first; index < end; index++) {
        uint32_t path = tallies[index].path;

        if (!is_reached(work, thread, path))
            continue;

        uint32_t tally = tally_of(work, work->threads[thread], place_path(work, path));

        work->fates[path].tally = tally;
        for (int metric = 0; metric < METRIC_COUNT && is_kept(work, thread, path); metric++) {
            if (metric != METRIC_CALLS)
                profile_add_value(work->profile, metric, tally,
                                  profile_value(&work->old, metric, index));
        }
    }
}

// Calls are counted from the edges that are kept, so that the two always agree.
static void keep_edge(struct work *work, struct edge edge)
{
    if (!is_reached(work, edge.thread, edge.callee) || is_hidden(work, edge.callee) ||
        !is_reached(work, edge.thread, edge.caller)) {
        if (work->threads[edge.thread] != NONE)
            amount_add(&work->profile->threads.items[work->threads[edge.thread]].filtered_calls,
                       edge.calls);
        return;
    }
    profile_add_value(work->profile, METRIC_CALLS, work->fates[edge.callee].tally, edge.calls);
    if (edge.caller != NONE && is_hidden(work, edge.caller))
        edge.site = work->fates[edge.caller].site;
    // The calls' durations would bring back what the filter took out.
    if (work->reduction->focused || work->reduction->ignored) {
        edge.sum_ns = amount_min(edge.sum_ns, work->fates[edge.callee].kept_ns);
        edge.hides_open_calls |= edge.leaks;
    }
    edge.thread = work->threads[edge.thread];
    edge.caller = edge.caller == NONE ? NONE : work->fates[edge.caller].path;
    edge.callee = work->fates[edge.callee].path;
    array_append(&work->profile->edges, edge);
}

static void keep_hit(struct work *work, struct hit hit)
{
    if (!is_kept(work, hit.thread, hit.path) || !is_reached(work, hit.thread, hit.path))
        return;
    if (is_hidden(work, hit.path) && work->fates[hit.path].site != NONE)
        hit.site = hit.own_site = work->fates[hit.path].site;
    hit.thread = work->threads[hit.thread];
    hit.path = work->fates[hit.path].path;
    array_append(&work->profile->hits, hit);
}

static void keep_wait(struct work *work, struct wait wait)
{
    if (!is_kept(work, wait.thread, wait.path) || !is_reached(work, wait.thread, wait.path))
        return;
    if (is_hidden(work, wait.path) && work->fates[wait.path].site != NONE)
        wait.site = work->fates[wait.path].site;
    wait.thread = work->threads[wait.thread];
    wait.path = work->fates[wait.path].path;
    array_append(&work->profile->waits, wait);
}

static void keep_values(struct work *work)
{
    const struct profile *old = &work->old;
    size_t edge = 0, hit = 0, wait = 0;

    for (size_t first = 0, end = 0; first < old->tallies.count; first = end) {
        uint32_t thread = old->tallies.items[first].thread;

        while (end < old->tallies.count && old->tallies.items[end].thread == thread)
            end++;
        find_reached(work, first, end);
        keep_tallies(work, first, end);
        for (; edge < old->edges.count && old->edges.items[edge].thread <= thread; edge++)
            keep_edge(work, old->edges.items[edge]);
        for (; hit < old->hits.count && old->hits.items[hit].thread <= thread; hit++)
            keep_hit(work, old->hits.items[hit]);
        for (; wait < old->waits.count && old->waits.items[wait].thread <= thread; wait++)
            keep_wait(work, old->waits.items[wait]);
    }
}

#define take(to, from, member)                                                                     \
    ((to)->member = (from)->member, (from)->member = (__typeof__((from)->member)){0})

void profile_reduce(struct profile *profile, const struct reduction *reduction)
{
    struct work work = {.profile = profile,
                        .reduction = reduction,
                        .fates = memory_allocate(profile->paths.count, sizeof *work.fates),
                        .functions = unassigned(profile->functions.count),
                        .threads = unassigned(profile->threads.count),
                        .hidden_marker = NONE};

    profile->lacks_subtotals |= profile_is_pooled(profile);
    array_free(&profile->spreads);
    array_free(&profile->subtotals);
    take(&work.old, profile, functions);
    take(&work.old, profile, paths);
    take(&work.old, profile, path_index);
    take(&work.old, profile, tallies);
    take(&work.old, profile, edges);
    take(&work.old, profile, hits);
    take(&work.old, profile, waits);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        take(&work.old, profile, values[metric]);

    judge_paths(&work);
    keep_threads(&work);
    keep_values(&work);
    if (profile->shortened != NONE)
        profile->shortened = work.functions[profile->shortened];

    map_free(&profile->path_index);
    profile_free(&work.old);
    array_free(&work.latest_tallies);
    free(work.fates);
    free(work.functions);
    free(work.threads);
}
