#include "analyzer/transform/reduce.h"

#include "analyzer/model/rows.h"
#include "analyzer/transform/pair_filter.h"

// What becomes of one of the old paths.
struct fate {
    uint32_t path; // the new one that has its values; NONE until it is needed
    uint32_t site; // of the outermost hidden call that it ends with
    bool is_focused, is_ignored;
    bool is_pair_caller; // its parent is the marker `pairs`
    bool is_in_doubt;    // the filter may keep some of its pair's calls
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
    uint32_t *threads, *processes;  // likewise
    uint32_t hidden_marker;         // or NONE
    ARRAY(uint32_t) latest_tallies; // by new path
    struct pair_filter pairs;       // if the profile has any
    bool *lacks_calls;              // by old function
};

static bool hides_function(const struct work *work, uint32_t function)
{
    return is_marked(work->reduction->hidden, function) &&
           !work->old.functions.items[function].is_marker;
}

static bool is_hidden(const struct work *work, uint32_t path)
{
    return hides_function(work, work->old.paths.items[path].function);
}

static bool is_kept(const struct work *work, uint32_t thread, uint32_t path)
{
    const struct fate *fate = &work->fates[path];

    return work->threads[thread] != NONE && fate->is_focused && !fate->is_ignored;
}

// A caller's path stays for the sake of its callees, or for calls of it at a root.
static void judge_pair(struct work *work, uint32_t index)
{
    const struct path *paths = work->old.paths.items, *path = &paths[index];
    bool is_caller = path->parent != NONE && paths[path->parent].parent == NONE;
    enum pair_verdict verdict =
        path->parent == NONE || (is_caller && !work->pairs.is_root[path->function])
            ? PAIR_LEFT_OUT
            : pair_filter_judge(&work->pairs, is_caller ? NONE : paths[path->parent].function,
                                path->function);

    work->fates[index].is_focused = verdict == PAIR_KEPT;
    work->fates[index].is_ignored = false;
    work->fates[index].is_pair_caller = is_caller;
    work->fates[index].is_in_doubt = verdict == PAIR_IN_DOUBT;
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
        if (path_is_of_pairs(&work->old, index))
            judge_pair(work, index);
    }
}

// False if its process or its thread is gone.
static bool renumber_owners(const struct work *work, int table, void *row)
{
    return row_renumber(row, table,
                        (uint32_t *[TABLE_COUNT]){[TABLE(processes)] = work->processes,
                                                  [TABLE(threads)] = work->threads});
}

static void keep_threads(struct work *work)
{
    struct profile *profile = work->profile;
    const bool *kept = work->reduction->kept_threads;

    for (uint32_t index = 0, count = 0; index < work->old.threads.count; index++) {
        if (kept && !kept[index])
            continue;
        work->processes[work->old.threads.items[index].process] = 0;
        work->threads[index] = count++;
    }
    array_each(process, &work->old.processes) {
        uint32_t *number = &work->processes[process - work->old.processes.items];

        if (!kept || *number != NONE ||
            is_marked(work->reduction->kept_processes, number - work->processes))
            *number = array_append(&profile->processes, *process);
    }
    array_each(thread, &work->old.threads) {
        renumber_owners(work, TABLE(threads), thread);
        if (work->threads[thread - work->old.threads.items] != NONE)
            array_append(&profile->threads, *thread);
    }
}

static uint32_t new_function(struct work *work, uint32_t old)
{
    if (work->functions[old] == NONE)
        work->functions[old] =
            array_append(&work->profile->functions, work->old.functions.items[old]);
    return work->functions[old];
}

static uint32_t hidden_marker(struct work *work)
{
    struct profile *profile = work->profile;

    if (work->hidden_marker == NONE) {
        const char *name = intern(&profile->strings, HIDDEN_MARKER);
        struct function marker = {
            .name = name, .symbol = name, .signature = name, .module = NONE, .is_marker = true};

        for (uint32_t old = 0; old < work->old.functions.count; old++) {
            if (work->old.functions.items[old].name == name)
                work->hidden_marker = new_function(work, old);
        }
        if (work->hidden_marker == NONE)
            work->hidden_marker = array_append(&profile->functions, marker);
    }
    return work->hidden_marker;
}

// The path's parent has been placed.
static uint32_t place_path(struct work *work, uint32_t old)
{
    const struct path *path = &work->old.paths.items[old];
    struct fate *fate = &work->fates[old];
    uint32_t parent = path->parent == NONE ? NONE : work->fates[path->parent].path;

    if (fate->path == NONE && is_hidden(work, old) && fate->is_pair_caller) {
        uint32_t heir = pair_filter_heir(&work->pairs, path->function);

        heir = heir == NONE ? hidden_marker(work) : new_function(work, heir);
        fate->path = profile_path(work->profile, (struct path){parent, heir, NONE});
    } else if (fate->path == NONE && is_hidden(work, old)) {
        fate->path = parent != NONE ? parent
                                    : profile_path(work->profile,
                                                   (struct path){NONE, hidden_marker(work), NONE});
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
        *latest = array_append(&work->profile->tallies, (struct tally){thread, path});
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

// Hits in time hold only CPU time, where that is known. Sampled time has its hits already.
static void place_hidden_time(struct work *work, size_t index)
{
    const struct tally *tally = &work->old.tallies.items[index];
    const struct fate *fate = &work->fates[tally->path];
    const struct process *process =
        &work->profile->processes
             .items[work->profile->threads.items[work->threads[tally->thread]].process];
    struct hit hit = {work->threads[tally->thread],
                      fate->path,
                      fate->site,
                      fate->site,
                      .weight = profile_value(&work->old, METRIC_TIME, index) -
                                profile_value(&work->old, METRIC_WAIT, index),
                      .metric = METRIC_TIME};

    if (process->timing == TIMING_CYCLES && hit.site != NONE && hit.weight > 0)
        array_append(&work->profile->hits, hit);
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
        for (uint32_t metric = 0; metric < work->profile->metrics.count; metric++) {
            if (metric != METRIC_CALLS && is_kept(work, thread, path))
                profile_add_value(work->profile, metric, tally,
                                  profile_value(&work->old, metric, index));
        }
        if (work->reduction->places_hidden_time && is_hidden(work, path) &&
            is_kept(work, thread, path))
            place_hidden_time(work, index);
    }
}

// Calls are counted from the edges that are kept, so that the two always agree.
static void keep_edge(struct work *work, struct edge edge)
{
    if (!is_reached(work, edge.thread, edge.callee) || is_hidden(work, edge.callee) ||
        !is_reached(work, edge.thread, edge.caller)) {
        if (work->threads[edge.thread] == NONE)
            return;
        amount_add(&work->profile->threads.items[work->threads[edge.thread]].filtered_calls,
                   edge.calls);
        if (work->fates[edge.callee].is_in_doubt && !is_hidden(work, edge.callee))
            work->lacks_calls[work->old.paths.items[edge.callee].function] = true;
        return;
    }
    profile_add_value(work->profile, METRIC_CALLS, work->fates[edge.callee].tally, edge.calls);
    if (edge.caller != NONE && is_hidden(work, edge.caller))
        edge.site = work->fates[edge.caller].site;
    // The calls' durations would bring back what the filter took out.
    if (work->reduction->focused || work->reduction->ignored) {
        edge.sum_ns = amount_min(edge.sum_ns, work->fates[edge.callee].kept_ns);
        edge.hides_open_calls |= edge.has_time_off_path;
    }
    edge.thread = work->threads[edge.thread];
    edge.caller = edge.caller == NONE ? NONE : work->fates[edge.caller].path;
    edge.callee = work->fates[edge.callee].path;
    array_append(&work->profile->edges, edge);
}

// A hidden call's rows go to the line that made it.
static void keep_row_of_tally(struct work *work, int table, void *row)
{
    const struct column_schema *columns = schemas[table].columns;
    uint32_t thread = cell_read(row, &columns[0]), path = cell_read(row, &columns[1]);

    if (!is_kept(work, thread, path) || !is_reached(work, thread, path))
        return;
    each_column(column, table) {
        if (column->target == TABLE(sites) && is_hidden(work, path) &&
            work->fates[path].site != NONE)
            cell_write(row, column, work->fates[path].site);
    }
    cell_write(row, &columns[0], work->threads[thread]);
    cell_write(row, &columns[1], work->fates[path].path);
    rows_append(work->profile, table, row);
}

static void keep_values(struct work *work)
{
    const struct profile *old = &work->old;
    size_t next[TABLE_COUNT] = {0};

    for (size_t first = 0, end = 0; first < old->tallies.count; first = end) {
        uint32_t thread = old->tallies.items[first].thread;

        while (end < old->tallies.count && old->tallies.items[end].thread == thread)
            end++;
        find_reached(work, first, end);
        keep_tallies(work, first, end);
        for (int table = TABLE(tallies) + 1; table < TABLE_COUNT; table++) {
            size_t row = next[table];

            if (schemas[table].owner == OWNER_TALLY)
                next[table] = rows_end(old, table, row, thread + 1);
            for (; row < next[table]; row++) {
                if (table == TABLE(edges))
                    keep_edge(work, old->edges.items[row]);
                else
                    keep_row_of_tally(work, table, row_at(old, table, row));
            }
        }
    }
}

static uint32_t place_with_callers(struct work *work, uint32_t path)
{
    ARRAY(uint32_t) unplaced = {0};

    for (uint32_t each = path; each != NONE && work->fates[each].path == NONE;
         each = work->old.paths.items[each].parent)
        array_append(&unplaced, each);
    while (unplaced.count > 0)
        place_path(work, unplaced.items[--unplaced.count]);
    array_free(&unplaced);
    return work->fates[path].path;
}

// Stacks are not judged here, so a row keeps the path that it names. A timeline, which has been
// filtered by its own stacks, knows callers that a shortened path does not.
static void keep_row_of_process(struct work *work, int table, void *row)
{
    if (!renumber_owners(work, table, row))
        return;
    each_column(column, table) {
        uint32_t index = cell_read(row, column);

        if (column->target == TABLE(functions) && index != NONE) {
            if (hides_function(work, index))
                return;
            cell_write(row, column, new_function(work, index));
        } else if (column->target == TABLE(paths) && index != NONE) {
            cell_write(row, column, place_with_callers(work, index));
        }
    }
    rows_append(work->profile, table, row);
}

// Their time goes to their callers' paths, which must not get their calls too.
static void forget_hidden_calls_of_parts(struct work *work)
{
    array_each(part, &work->old.slow_call_parts) {
        if (part->path != NONE && is_hidden(work, part->path))
            part->calls = 0;
    }
}

static void mark_unknown_calls(struct work *work)
{
    for (uint32_t old = 0; old < work->old.functions.count; old++) {
        work->profile->lacks_some_calls |= work->lacks_calls[old];
        if (work->lacks_calls[old] && work->functions[old] != NONE)
            work->profile->functions.items[work->functions[old]].is_uncounted = true;
    }
}

static bool is_rebuilt(int table)
{
    return table_is_owned(table) || table == TABLE(processes) || table == TABLE(functions) ||
           table == TABLE(paths);
}

void profile_reduce(struct profile *profile, const struct reduction *reduction)
{
    struct work work = {.profile = profile,
                        .reduction = reduction,
                        .fates = memory_allocate(profile->paths.count, sizeof *work.fates),
                        .functions = no_indices(profile->functions.count),
                        .threads = no_indices(profile->threads.count),
                        .processes = no_indices(profile->processes.count),
                        .hidden_marker = NONE,
                        .old.pairs = profile->pairs,
                        .lacks_calls = memory_allocate(profile->functions.count, sizeof(bool))};

    if (profile->pairs != NONE)
        work.pairs = pair_filter_make(profile, reduction);
    profile_drop_subtotals(profile);
    map_free(&profile->path_index);
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (is_rebuilt(table))
            array_move(profile_rows(&work.old, table), profile_rows(profile, table));
    }
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        array_move(&work.old.values[metric], &profile->values[metric]);

    judge_paths(&work);
    keep_threads(&work);
    keep_values(&work);
    forget_hidden_calls_of_parts(&work);
    for (int table = TABLE(threads) + 1; table < TABLE_COUNT; table++) {
        for (size_t row = 0;
             schemas[table].owner == OWNER_PROCESS && row < profile_rows(&work.old, table)->count;
             row++)
            keep_row_of_process(&work, table, row_at(&work.old, table, row));
    }
    if (profile->shortened != NONE)
        profile->shortened = work.functions[profile->shortened];
    if (profile->pairs != NONE)
        profile->pairs = work.functions[profile->pairs];
    mark_unknown_calls(&work);

    pair_filter_free(&work.pairs);
    free(work.lacks_calls);
    map_free(&profile->path_index);
    profile_free(&work.old);
    array_free(&work.latest_tallies);
    free(work.fates);
    free(work.functions);
    free(work.threads);
    free(work.processes);
}
