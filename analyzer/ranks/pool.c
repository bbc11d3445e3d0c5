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

static uint32_t holder_of(const struct pooler *pooler, uint32_t thread)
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

        tally.thread = holder_of(pooler, tally.thread);

        uint32_t *slot = map_slot(&pooler->tallies, tally.thread, tally.path);

        if (*slot == NONE)
            *slot = profile_add_tally(&pooler->rows, tally);
        numbers[index] = *slot;
    }
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        for (size_t index = 0; index < profile->values[metric].count; index++)
            profile_add_value(&pooler->rows, metric, numbers[index],
                              profile->values[metric].items[index]);
        profile->values[metric].count = 0;
    }
    profile->tallies.count = 0;
    free(numbers);
}

static void take_edge(struct pooler *pooler, struct edge more)
{
    more.thread = holder_of(pooler, more.thread);

    uint32_t *slot = map_slot(&pooler->edges, map_pair(more.thread, more.site),
                              map_pair(more.caller, more.callee));

    if (*slot == NONE) {
        *slot = array_append(&pooler->rows.edges, more);
        return;
    }

    struct edge *edge = &pooler->rows.edges.items[*slot];

    amount_add(&edge->calls, more.calls);
    amount_add(&edge->sum_ns, more.sum_ns);
    edge->min_ns = amount_min(edge->min_ns, more.min_ns);
    edge->max_ns = amount_max(edge->max_ns, more.max_ns);
    edge->leaks |= more.leaks;
    edge->hides_open_calls |= more.hides_open_calls;
}

static void take_hit(struct pooler *pooler, struct hit more)
{
    more.thread = holder_of(pooler, more.thread);

    uint32_t tally = map_find(&pooler->tallies, more.thread, more.path);
    uint32_t *slot =
        map_slot(&pooler->hits, map_pair(tally, more.metric), map_pair(more.site, more.own_site));

    if (*slot == NONE)
        *slot = array_append(&pooler->rows.hits, more);
    else
        amount_add(&pooler->rows.hits.items[*slot].weight, more.weight);
}

static void take_wait(struct pooler *pooler, struct wait more)
{
    // Outside a module, an address means nothing in another rank.
    if (more.module == NONE && pooler->profile->threads.items[more.thread].pool != NONE)
        more.address = 0;
    more.thread = holder_of(pooler, more.thread);

    uint32_t tally = map_find(&pooler->tallies, more.thread, more.path);
    uint32_t object = map_number(&pooler->objects, map_pair(more.kind, more.module), more.address);
    uint32_t *slot = map_slot(&pooler->waits, map_pair(tally, more.site), object);

    if (*slot == NONE) {
        *slot = array_append(&pooler->rows.waits, more);
        return;
    }

    struct wait *wait = &pooler->rows.waits.items[*slot];

    amount_add(&wait->count, more.count);
    amount_add(&wait->ns, more.ns);
    wait->longest_ns = amount_max(wait->longest_ns, more.longest_ns);
}

void pooler_take(struct pooler *pooler)
{
    struct profile *profile = pooler->profile;

    jobs_update(&pooler->jobs, profile);
    spreader_measure(&pooler->spreader, profile);
    for (; pooler->known_threads < profile->threads.count; pooler->known_threads++)
        find_pool(pooler, pooler->known_threads);
    take_tallies(pooler);
    array_each(edge, &profile->edges)
        take_edge(pooler, *edge);
    array_each(hit, &profile->hits)
        take_hit(pooler, *hit);
    array_each(wait, &profile->waits)
        take_wait(pooler, *wait);
    profile->edges.count = profile->hits.count = profile->waits.count = 0;
}

void pooler_finish(struct pooler *pooler)
{
    struct profile *profile = pooler->profile;
    struct map *maps[] = {&pooler->kinds, &pooler->pools, &pooler->tallies, &pooler->edges,
                          &pooler->hits,  &pooler->waits, &pooler->objects};

    array_move(&profile->tallies, &pooler->rows.tallies);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        array_move(&profile->values[metric], &pooler->rows.values[metric]);
    array_move(&profile->edges, &pooler->rows.edges);
    array_move(&profile->hits, &pooler->rows.hits);
    array_move(&profile->waits, &pooler->rows.waits);
    array_move(&profile->spreads, &pooler->spreader.spreads);
    array_move(&profile->subtotals, &pooler->spreader.subtotals);
    for (size_t index = 0; index < COUNT_OF(maps); index++)
        map_free(maps[index]);
    spreader_free(&pooler->spreader);
    jobs_free(&pooler->jobs);
    profile_order_all(profile);
}

void profile_pool(struct profile *profile)
{
    struct pooler pooler;

    pooler_init(&pooler, profile);
    pooler_take(&pooler);
    pooler_finish(&pooler);
}
