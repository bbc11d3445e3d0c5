#include "analyzer/ranks/pool.h"

#include "analyzer/transform/order.h"

void pooler_init(struct pooler *pooler, struct profile *profile)
{
    *pooler = (struct pooler){.profile = profile};
    spreader_init(&pooler->spreader, profile);
}

// A thread that is already in a pool goes where that pool's first thread goes.
static void find_pool(struct pooler *pooler, uint32_t index)
{
    struct thread *threads = pooler->profile->threads.items;
    const struct thread *model =
        &threads[threads[index].pool == NONE ? index : threads[index].pool];
    const struct process *process = &pooler->profile->processes.items[model->process];

    if (process->rank < 0)
        return;

    uint32_t job = pooler->jobs.by_process.items[model->process];
    uint32_t program =
        map_number(&pooler->kinds, (uintptr_t)process->program, (uintptr_t)process->event);
    uint32_t kind = map_number(&pooler->kinds, map_pair(NONE - process->timing, program),
                               map_pair(job, process->probes));
    uint32_t *pool = map_slot(&pooler->pools, (uintptr_t)model->name, kind);

    if (*pool == NONE)
        *pool = index;
    threads[index].pool = *pool;
}

static uint32_t pool_of(const struct pooler *pooler, uint32_t thread)
{
    uint32_t pool = pooler->profile->threads.items[thread].pool;

    return pool == NONE ? thread : pool;
}

static void take_tallies(struct pooler *pooler)
{
    struct profile *profile = pooler->profile;
    uint32_t *numbers = memory_allocate(profile->tallies.count, sizeof *numbers);

    for (size_t index = 0; index < profile->tallies.count; index++) {
        struct tally tally = profile->tallies.items[index];

        tally.thread = pool_of(pooler, tally.thread);
        numbers[index] = map_find_or_append(&pooler->tallies, tally.thread, tally.path,
                                            &pooler->rows.tallies, tally);
    }
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++) {
        for (size_t index = 0; index < profile->values[metric].count; index++)
            profile_add_value(&pooler->rows, metric, numbers[index],
                              profile->values[metric].items[index]);
        profile->values[metric].count = 0;
    }
    profile->tallies.count = 0;
    free(numbers);
}

static void find_pools(struct pooler *pooler)
{
    const struct profile *profile = pooler->profile;
    const struct thread *threads = profile->threads.items;

    while (pooler->process_pools.count < profile->processes.count)
        array_append(&pooler->process_pools, pooler->process_pools.count);
    for (uint32_t index = pooler->known_threads; index < profile->threads.count; index++) {
        find_pool(pooler, index);
        if (index == 0 || threads[index - 1].process != threads[index].process)
            pooler->process_pools.items[threads[index].process] =
                threads[pool_of(pooler, index)].process;
    }
    pooler->known_threads = profile->threads.count;
}

static bool is_pooled_by_keys(int table)
{
    return table_has_keys(table) && table_is_owned(table);
}

static void take_rows(struct pooler *pooler, int table)
{
    struct rows *rows = profile_rows(pooler->profile, table);

    for (size_t index = 0; index < rows->count; index++) {
        void *row = row_at(pooler->profile, table, index);
        uint32_t owner = row_owner(pooler->profile, table, index);

        cell_write(row, &schemas[table].columns[0],
                   schemas[table].owner == OWNER_PROCESS ? pooler->process_pools.items[owner]
                                                         : pool_of(pooler, owner));
        rows_merge(&pooler->rows, table, &pooler->indexes[table], row);
    }
    rows->count = 0;
}

void pooler_take(struct pooler *pooler)
{
    struct profile *profile = pooler->profile;

    jobs_update(&pooler->jobs, profile);
    spreader_measure(&pooler->spreader, profile);
    find_pools(pooler);
    take_tallies(pooler);
    // Outside a module, an address means nothing in another rank.
    array_each(wait, &profile->waits) {
        if (wait->module == NONE && profile->threads.items[wait->thread].pool != NONE)
            wait->address = 0;
    }
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (is_pooled_by_keys(table))
            take_rows(pooler, table);
    }
}

static int compare_rankings(const struct slow_call *left, const struct slow_call *right)
{
    return COMPARE(left->process, right->process) ?: COMPARE(left->function, right->function);
}

static int compare_calls(const void *left, const void *right)
{
    return compare_rankings(left, right) ?: compare_slowest_first(left, right);
}

static void keep_slowest_calls(struct profile *profile)
{
    struct slow_call *calls = profile->slow_calls.items;
    size_t kept = 0;

    array_sort(&profile->slow_calls, compare_calls);
    array_each(call, &profile->slow_calls) {
        if (kept < PACKED_SLOW_CALLS ||
            compare_rankings(&calls[kept - PACKED_SLOW_CALLS], call) != 0)
            calls[kept++] = *call;
    }
    profile->slow_calls.count = kept;
}

static void drop_parts_without_calls(struct profile *profile)
{
    struct profile calls = {0};
    struct row_index index = {0};
    size_t kept = 0;

    array_each(call, &profile->slow_calls) {
        if (call->has_parts)
            rows_merge(&calls, TABLE(slow_calls), &index, call);
    }
    array_each(part, &profile->slow_call_parts) {
        struct slow_call call = call_of_part(part);

        if (rows_find(&index, TABLE(slow_calls), &call) != NONE)
            profile->slow_call_parts.items[kept++] = *part;
    }
    profile->slow_call_parts.count = kept;
    row_index_free(&index);
    profile_free(&calls);
}

void pooler_finish(struct pooler *pooler)
{
    struct profile *profile = pooler->profile;

    for (int table = 0; table < TABLE_COUNT; table++) {
        if (is_pooled_by_keys(table) || table == TABLE(tallies))
            array_move(profile_rows(profile, table), profile_rows(&pooler->rows, table));
        row_index_free(&pooler->indexes[table]);
    }
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        array_move(&profile->values[metric], &pooler->rows.values[metric]);
    array_move(&profile->spreads, &pooler->spreader.rows.spreads);
    array_move(&profile->subtotals, &pooler->spreader.rows.subtotals);
    array_free(&pooler->process_pools);
    map_free(&pooler->kinds);
    map_free(&pooler->pools);
    map_free(&pooler->tallies);
    spreader_free(&pooler->spreader);
    jobs_free(&pooler->jobs);
    profile_order_all(profile);
    keep_slowest_calls(profile);
    drop_parts_without_calls(profile);
}

void profile_pool(struct profile *profile)
{
    struct pooler pooler;

    pooler_init(&pooler, profile);
    pooler_take(&pooler);
    pooler_finish(&pooler);
}
