// Gives each sample to the function that holds its address, on the path of the call that was open.
#include "analyzer/model/thread_merge.h"

#define SEVERAL (NONE - 1)

struct sampling {
    struct thread_merge *work;
    struct resolver *resolver;
    struct map callees; // (caller's path, function): the one path that such calls go to, or SEVERAL
    uint32_t *sites;    // by sample record: its line, as the site of the frames below it
};

static void index_callees(struct sampling *sampling)
{
    const struct profile *profile = sampling->work->profile;

    map_reserve(&sampling->callees, profile->edges.count - sampling->work->first_edge);
    for (size_t index = sampling->work->first_edge; index < profile->edges.count; index++) {
        const struct edge *edge = &profile->edges.items[index];
        uint32_t *slot =
            map_slot(&sampling->callees, edge->caller, profile->paths.items[edge->callee].function);

        *slot = *slot == NONE || *slot == edge->callee ? edge->callee : SEVERAL;
    }
}

// An instrumented function runs a few instructions before its entry hook and after its exit hook.
// Samples there join its calls, where there is no doubt which.
static uint32_t path_below(struct sampling *sampling, struct path path)
{
    struct thread_merge *work = sampling->work;
    uint32_t called = map_find(&sampling->callees, path.parent, path.function);

    if (called < SEVERAL)
        return called;

    size_t tallies = work->profile->tallies.count;
    uint32_t index = merge_enter_path(work, path);

    if (work->profile->tallies.count > tallies)
        merge_add_edge(work,
                       (struct edge){.caller = path.parent, .callee = index, .site = path.site},
                       &(struct trace_counters){.min = 1});
    return index;
}

static void add_hit(struct sampling *sampling, struct hit hit, int64_t self)
{
    struct thread_merge *work = sampling->work;

    hit.thread = work->thread;
    hit.weight = merge_weight(work, amount_max(self, 0));
    merge_add_values(work, hit.path, &(struct trace_counters){.self = amount_max(self, 0)});
    if (hit.weight > 0)
        array_append(&work->profile->hits, hit);
}

static void add_overhead(struct thread_merge *work, int64_t self)
{
    struct thread *thread = &work->profile->threads.items[work->thread];

    amount_add(work->metric == METRIC_EVENTS ? &thread->overhead_events : &thread->overhead_ns,
               merge_weight(work, amount_max(self, 0)));
}

static void add_sample(struct sampling *sampling, uint32_t index)
{
    struct thread_merge *work = sampling->work;
    struct resolver *resolver = sampling->resolver;
    const struct trace_record *record = &work->source->records.items[index];
    bool has_parent = record->parent != TRACE_ID_OUTSIDE && record->parent != RECORD_LOST;
    const struct trace_record *parent =
        has_parent ? &work->source->records.items[record->parent - 1] : NULL;
    bool follows_call = parent && !(parent->flags & TRACE_RECORD_SAMPLE);
    struct hit hit = {.path = merge_caller_path(work, record)};
    uint32_t place = resolver_sample_place(resolver, record), hook_place = NONE;

    work->paths[index] = hit.path;
    sampling->sites[index] = NONE;
    if (resolver_is_in_hook(resolver, place)) {
        add_overhead(work, record->counters.self);
        return;
    }
    if (follows_call && resolver_runs_in(resolver, place, parent)) {
        hook_place = work->hook_places[record->parent - 1];
    } else {
        uint32_t site = parent && !follows_call ? sampling->sites[record->parent - 1] : NONE;

        hit.path = path_below(
            sampling, (struct path){hit.path, resolver_sampled_function(resolver, place), site});
    }
    hit.site = resolver_site(resolver, (struct origin){place, 0});
    hit.own_site = resolver_site(resolver, resolver_own_origin(resolver, place, hook_place));
    work->paths[index] = hit.path;
    sampling->sites[index] = hit.site;
    add_hit(sampling, hit, record->counters.self);
}

void merge_samples(struct thread_merge *work)
{
    struct sampling sampling = {.work = work, .resolver = work->merger->resolver};

    for (uint32_t index = 0; index < work->source->records.count; index++) {
        if (!(work->source->records.items[index].flags & TRACE_RECORD_SAMPLE))
            continue;
        if (!sampling.sites) {
            sampling.sites = memory_allocate(work->source->records.count, sizeof *sampling.sites);
            index_callees(&sampling);
        }
        add_sample(&sampling, index);
    }
    map_free(&sampling.callees);
    free(sampling.sites);
}
