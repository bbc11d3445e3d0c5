#include "analyzer/pack/verify.h"

#include <string.h>

// What one thread has on a path.
struct use {
    uint32_t thread_number; // its index plus 1; 0 until a thread uses the path
    uint32_t tally;
    int64_t edge_calls;
};

// Goes through the tallies, edges, hits and waits together, a thread at a time.
struct walk {
    const struct profile *profile;
    struct use *uses; // by path
    size_t tally, edge, hit, wait;
    int64_t *hit_weights[METRIC_COUNT]; // by tally; NULL until a hit is in the metric
};

static bool verify_indices(struct decoder *decoder, enum table_id id)
{
    const struct pack_table *table = &pack_tables[id];
    struct pack_rows rows = pack_rows_of(decoder->profile, id);

    for (const struct pack_column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        size_t limit = pack_rows_of(decoder->profile, column->target).count;

        for (size_t row = 0; column->kind == COLUMN_INDEX && row < rows.count; row++) {
            uint32_t index;

            memcpy(&index, rows.items + row * table->row_size + column->offset, sizeof index);
            if (index == NONE ? !column->is_optional : index >= limit)
                return fail_damaged(decoder, "row %zu of %s has a %s that does not exist", row,
                                    table->name, column->name);
        }
    }
    return true;
}

#define IS_ASCENDING(array, member)                                                                \
    ({                                                                                             \
        size_t next = 1;                                                                           \
        while (next < (array).count &&                                                             \
               (array).items[next - 1].member <= (array).items[next].member)                       \
            next++;                                                                                \
        next >= (array).count;                                                                     \
    })

// Each of these gives what is wrong, or NULL.
static const char *fault_of_order(const struct profile *profile)
{
    if (profile->processes.count == 0)
        return "it has no process";
    if (!IS_ASCENDING(profile->processes, start_unix_ns) ||
        !IS_ASCENDING(profile->threads, process) || !IS_ASCENDING(profile->mappings, process) ||
        !IS_ASCENDING(profile->tallies, thread) || !IS_ASCENDING(profile->edges, thread) ||
        !IS_ASCENDING(profile->hits, thread) || !IS_ASCENDING(profile->waits, thread) ||
        !IS_ASCENDING(profile->gauges, process))
        return "a table's rows are out of order";
    for (size_t index = 0; index < profile->paths.count; index++) {
        if (profile->paths.items[index].parent != NONE &&
            profile->paths.items[index].parent >= index)
            return "a path does not come after its parent";
    }
    if (profile->shortened != NONE && !profile->functions.items[profile->shortened].is_marker)
        return "its shortened paths lack their marker";
    return NULL;
}

static bool is_used(const struct walk *walk, uint32_t path, uint32_t thread)
{
    return path == NONE || walk->uses[path].thread_number == thread + 1;
}

static const char *fault_of_tallies(struct walk *walk, uint32_t thread)
{
    const struct profile *profile = walk->profile;

    for (; walk->tally < profile->tallies.count; walk->tally++) {
        const struct tally *tally = &profile->tallies.items[walk->tally];

        if (tally->thread != thread)
            break;
        if (is_used(walk, tally->path, thread) ||
            !is_used(walk, profile->paths.items[tally->path].parent, thread))
            return "a tally is repeated, or does not come after its parent's";
        walk->uses[tally->path] = (struct use){.thread_number = thread + 1, .tally = walk->tally};
    }
    return NULL;
}

static const char *fault_of_edges(struct walk *walk, uint32_t thread)
{
    const struct profile *profile = walk->profile;

    for (; walk->edge < profile->edges.count && profile->edges.items[walk->edge].thread == thread;
         walk->edge++) {
        const struct edge *edge = &profile->edges.items[walk->edge];

        if (!is_used(walk, edge->caller, thread) || !is_used(walk, edge->callee, thread))
            return "an edge names a path that its thread did not use";
        amount_add(&walk->uses[edge->callee].edge_calls, edge->calls);
    }
    return NULL;
}

static const char *fault_of_hits_and_waits(struct walk *walk, uint32_t thread)
{
    const struct profile *profile = walk->profile;

    for (; walk->hit < profile->hits.count && profile->hits.items[walk->hit].thread == thread;
         walk->hit++) {
        const struct hit *hit = &profile->hits.items[walk->hit];

        if (!is_used(walk, hit->path, thread))
            return "a hit names a path that its thread did not use";

        int64_t **weights = &walk->hit_weights[hit->metric];
        uint32_t tally = walk->uses[hit->path].tally;

        if (!*weights)
            *weights = memory_allocate(profile->tallies.count, sizeof **weights);
        amount_add(&(*weights)[tally], hit->weight);
        if ((*weights)[tally] > profile_value(profile, hit->metric, tally))
            return "a tally disagrees with its hits";
    }
    for (; walk->wait < profile->waits.count && profile->waits.items[walk->wait].thread == thread;
         walk->wait++) {
        if (!is_used(walk, profile->waits.items[walk->wait].path, thread))
            return "a wait names a path that its thread did not use";
    }
    return NULL;
}

static const char *fault_of_thread(struct walk *walk, uint32_t thread)
{
    const struct profile *profile = walk->profile;
    size_t tally = walk->tally;
    const char *fault = fault_of_tallies(walk, thread);

    if (!fault)
        fault = fault_of_edges(walk, thread);
    if (!fault)
        fault = fault_of_hits_and_waits(walk, thread);
    for (; !fault && tally < walk->tally; tally++) {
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
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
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

#define FORGET_UNKNOWN_METRICS(array)                                                              \
    do {                                                                                           \
        size_t kept = 0;                                                                           \
        array_each(row, array) {                                                                   \
            if (row->metric < METRIC_COUNT)                                                        \
                (array)->items[kept++] = *row;                                                     \
        }                                                                                          \
        (array)->count = kept;                                                                     \
    } while (0)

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
    FORGET_UNKNOWN_METRICS(&decoder->profile->hits);
    FORGET_UNKNOWN_METRICS(&decoder->profile->spreads);
    FORGET_UNKNOWN_METRICS(&decoder->profile->subtotals);
    if (decoder->value_rows != decoder->profile->tallies.count)
        return fail_damaged(decoder, "its values and its tallies differ in number");
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        if (!verify_indices(decoder, id))
            return false;
    }
    forget_lost_cpu(decoder->profile);

    const char *fault = fault_of_order(decoder->profile);

    if (!fault)
        fault = fault_of_threads(decoder->profile);
    if (!fault)
        fault = fault_of_pools(decoder->profile);
    return !fault || fail_damaged(decoder, "%s", fault);
}
