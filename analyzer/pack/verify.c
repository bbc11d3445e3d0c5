#include "analyzer/pack/verify.h"

#include "analyzer/model/sites.h"

#include <string.h>

// What one thread has on a path.
struct use {
    uint32_t thread_number; // its index plus 1; 0 until a thread uses the path
    uint32_t tally;
    int64_t edge_calls;
};

// Goes through the tallies and the rows about them together, a thread at a time.
struct walk {
    const struct profile *profile;
    struct use *uses; // by path
    size_t next[TABLE_COUNT];
    int64_t *hit_weights[MOST_METRICS]; // by tally; NULL until a hit is in the metric
};

static bool verify_indices(struct decoder *decoder, int table)
{
    struct rows rows = pack_rows_of(decoder->profile, table);

    each_column(column, table) {
        size_t limit = profile_rows(decoder->profile, column->target)->count;

        for (size_t row = 0; column->kind == COLUMN_INDEX && row < rows.count; row++) {
            uint32_t index = cell_read(rows.items + row * schemas[table].row_size, column);

            if (index == NONE ? !column->is_optional : index >= limit)
                return fail_damaged(decoder, "row %zu of %s has a %s that does not exist", row,
                                    schemas[table].name, column->name);
        }
    }
    return true;
}

static bool has_sound_chains(const struct profile *profile)
{
    uint32_t *depths = memory_allocate(profile->inlinings.count, sizeof *depths);
    bool is_sound = true;

    for (size_t index = 0; is_sound && index < profile->inlinings.count; index++) {
        uint32_t outer = profile->inlinings.items[index].outer;

        depths[index] = outer == NONE ? 1 : depths[outer] + 1;
        is_sound = (outer == NONE || outer < index) && depths[index] <= LONGEST_INLINE_CHAIN;
    }
    free(depths);
    return is_sound;
}

static bool is_in_order(const struct profile *profile)
{
    bool is_ascending = true;

    for (size_t row = 1; row < profile->processes.count; row++)
        is_ascending &= profile->processes.items[row - 1].start_unix_ns <=
                        profile->processes.items[row].start_unix_ns;
    for (int table = 0; table < TABLE_COUNT; table++) {
        for (size_t row = 1; table_is_owned(table) && row < profile_rows(profile, table)->count;
             row++)
            is_ascending &= row_owner(profile, table, row - 1) <= row_owner(profile, table, row);
    }
    return is_ascending;
}

// Each of these gives what is wrong, or NULL.
static const char *fault_of_order(const struct profile *profile)
{
    if (profile->processes.count == 0)
        return "it has no process";
    if (!is_in_order(profile))
        return "a table's rows are out of order";
    for (size_t index = 0; index < profile->paths.count; index++) {
        if (profile->paths.items[index].parent != NONE &&
            profile->paths.items[index].parent >= index)
            return "a path does not come after its parent";
    }
    if (!has_sound_chains(profile))
        return "an inlined call does not come after the one that holds it, or is nested too deeply";
    if (profile->shortened != NONE && !profile->functions.items[profile->shortened].is_marker)
        return "its shortened paths lack their marker";
    if (profile->pairs != NONE && !profile->functions.items[profile->pairs].is_marker)
        return "its pairs lack their marker";
    return NULL;
}

static bool is_used(const struct walk *walk, uint32_t path, uint32_t thread)
{
    return path == NONE || walk->uses[path].thread_number == thread + 1;
}

static const char *fault_of_tally(struct walk *walk, uint32_t index)
{
    const struct tally *tally = &walk->profile->tallies.items[index];

    if (is_used(walk, tally->path, tally->thread) ||
        !is_used(walk, walk->profile->paths.items[tally->path].parent, tally->thread))
        return "a tally is repeated, or does not come after its parent's";
    walk->uses[tally->path] = (struct use){.thread_number = tally->thread + 1, .tally = index};
    return NULL;
}

static const char *fault_of_hit(struct walk *walk, const struct hit *hit)
{
    int64_t **weights = &walk->hit_weights[hit->metric];
    uint32_t tally = walk->uses[hit->path].tally;

    if (!*weights)
        *weights = memory_allocate(walk->profile->tallies.count, sizeof **weights);
    amount_add(&(*weights)[tally], hit->weight);
    return (*weights)[tally] > profile_value(walk->profile, hit->metric, tally)
               ? "a tally disagrees with its hits"
               : NULL;
}

static const char *fault_of_row(struct walk *walk, int table, size_t index, uint32_t thread)
{
    const void *row = row_at(walk->profile, table, index);
    const struct edge *edge = row;

    if (table == TABLE(tallies))
        return fault_of_tally(walk, index);
    each_column(column, table) {
        if (column->target == TABLE(paths) && !is_used(walk, cell_read(row, column), thread))
            return "a row names a path that its thread did not use";
    }
    if (table == TABLE(edges))
        amount_add(&walk->uses[edge->callee].edge_calls, edge->calls);
    return table == TABLE(hits) ? fault_of_hit(walk, row) : NULL;
}

static const char *fault_of_thread(struct walk *walk, uint32_t thread)
{
    const struct profile *profile = walk->profile;
    size_t tally = walk->next[TABLE(tallies)];
    const char *fault = NULL;

    for (int table = 0; table < TABLE_COUNT; table++) {
        size_t row = walk->next[table];

        if (schemas[table].owner == OWNER_TALLY)
            walk->next[table] = rows_end(profile, table, row, thread + 1);
        for (; !fault && row < walk->next[table]; row++)
            fault = fault_of_row(walk, table, row, thread);
    }
    for (; !fault && tally < walk->next[TABLE(tallies)]; tally++) {
        const struct use *use = &walk->uses[profile->tallies.items[tally].path];

        if (use->edge_calls != profile_value(profile, METRIC_CALLS, tally))
            fault = "a tally disagrees with its edges";
    }
    return fault;
}

static const char *fault_of_threads(const struct profile *profile)
{
    struct walk walk = {profile, .uses = memory_allocate(profile->paths.count, sizeof *walk.uses)};
    const char *fault = NULL;

    for (uint32_t thread = 0; !fault && thread < profile->threads.count; thread++)
        fault = fault_of_thread(&walk, thread);
    for (size_t path = 0; !fault && path < profile->paths.count; path++) {
        if (walk.uses[path].thread_number == 0)
            fault = "a path has no tally";
    }
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        free(walk.hit_weights[metric]);
    free(walk.uses);
    return fault;
}

static const char *fault_of_pools(const struct profile *profile)
{
    const struct thread *threads = profile->threads.items;

    array_each(thread, &profile->threads) {
        if (thread->pool != NONE && (threads[thread->pool].pool != thread->pool ||
                                     profile->processes.items[thread->process].rank < 0))
            return "a thread's pool makes no sense";
        if (thread->holder != NONE && (threads[thread->holder].holder != thread->holder ||
                                       threads[thread->holder].process != thread->process))
            return "a thread's holder makes no sense";
    }
    array_each(tally, &profile->tallies) {
        if (threads[tally->thread].pool != NONE && threads[tally->thread].pool != tally->thread)
            return "a pooled thread has tallies of its own";
    }
    array_each(spread, &profile->spreads) {
        if (spread->min > spread->max || spread->max > spread->sum || spread->max_rank < 0)
            return "a spread makes no sense";
    }
    array_each(subtotal, &profile->subtotals) {
        if (subtotal->in_mpi > subtotal->value || threads[subtotal->thread].pool == NONE)
            return "a subtotal makes no sense";
    }
    return NULL;
}

static const char *fault_of_topics(const struct profile *profile)
{
    if (profile->coverage_limits.count > 1 || profile->timeline_limits.count > 1 ||
        (profile->timeline_limits.count == 1 && profile->timeline_limits.items->depth == 0))
        return "its limits make no sense";
    array_each(holder, &profile->holders) {
        const struct holder *above = holder;

        for (int length = 1; above->rows_below_parent != 0; above -= above->rows_below_parent) {
            if (above->rows_below_parent > above - profile->holders.items ||
                (above - above->rows_below_parent)->process != holder->process ||
                ++length > LONGEST_HOLDER_CHAIN)
                return "a holder's parent makes no sense";
        }
    }
    array_each(function, &profile->covered_functions) {
        if (!function->source.file && function->module == NONE)
            return "a covered function has neither a file nor a module";
    }
    return NULL;
}

static void forget_unknown_metrics(struct profile *profile, int table)
{
    struct rows *rows = profile_rows(profile, table);

    each_column(column, table) {
        size_t kept = 0;

        if (column->kind != COLUMN_METRIC)
            continue;
        for (size_t row = 0; row < rows->count; row++) {
            if (cell_read(row_at(profile, table, row), column) != NONE)
                memmove(row_at(profile, table, kept++), row_at(profile, table, row),
                        schemas[table].row_size);
        }
        rows->count = kept;
    }
}

// An analyzer that knows neither cpu nor wait leaves them out when it packs again, but keeps the
// processes' probes.
static void forget_lost_cpu(struct profile *profile)
{
    for (size_t tally = 0; tally < profile->tallies.count; tally++) {
        uint32_t process = profile->threads.items[profile->tallies.items[tally].thread].process;

        if (profile_value(profile, METRIC_TIME, tally) > 0 &&
            profile_value(profile, METRIC_CPU, tally) == 0 &&
            profile_value(profile, METRIC_WAIT, tally) == 0)
            profile->processes.items[process].probes &= ~(uint32_t)PROBE_CPU;
    }
}

bool verify_decoded(struct decoder *decoder)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        forget_unknown_metrics(decoder->profile, table);
    if (decoder->value_rows != decoder->profile->tallies.count)
        return fail_damaged(decoder, "its values and its tallies differ in number");
    for (int table = 0; table <= TABLE_COUNT; table++) {
        if (!verify_indices(decoder, table))
            return false;
    }
    forget_lost_cpu(decoder->profile);

    const struct profile *profile = decoder->profile;
    const char *fault = fault_of_order(profile) ?: fault_of_threads(profile);

    fault = fault ?: fault_of_pools(profile) ?: fault_of_topics(profile);
    return !fault || fail_damaged(decoder, "%s", fault);
}
