#include "analyzer/load/samples.h"

#include "analyzer/load/event_rows.h"
#include "analyzer/load/repair.h"

#define SEVERAL (NONE - 1)

struct sampling {
    struct thread_merge *work;
    struct resolver *resolver;
    struct map callees; // (caller's path, function): the one path that such calls go to, or SEVERAL
    uint32_t *sites;    // by sample record: its line, as the site of the frames below it
    bool *is_sampled;   // by sample record: it has weight, or one below it has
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
    uint32_t called = map_find(&sampling->callees, path.parent, path.function);

    return called < SEVERAL ? called : merge_enter_sampled_path(sampling->work, path);
}

static const struct trace_record *record_with_id(const struct sampling *sampling, uint32_t id)
{
    return id_is_record(id) ? &sampling->work->source->records.items[id - 1] : NULL;
}

// The hook's place of the call that was open, if the place is in that call's machine function;
// else NONE. Regions and named code run in the function that began them.
static uint32_t hook_of_host(const struct sampling *sampling, const struct trace_record *record,
                             uint32_t place)
{
    uint32_t id = native_record(sampling->work->source, record->parent);
    const struct trace_record *host = record_with_id(sampling, id);

    return host && !(host->flags & TRACE_RECORD_SAMPLE) &&
                   resolver_runs_in(sampling->resolver, place, host)
               ? sampling->work->hook_places[id - 1]
               : NONE;
}

static void find_sites(struct resolver *resolver, struct hit *hit, uint32_t place,
                       uint32_t hook_place)
{
    hit->site = resolver_site(resolver, (struct origin){place, 0});
    hit->own_site = resolver_site(resolver, resolver_own_origin(resolver, place, hook_place));
}

static uint32_t site_above(const struct sampling *sampling, const struct trace_record *record)
{
    const struct trace_record *parent = record_with_id(sampling, record->parent);

    return parent && parent->flags & TRACE_RECORD_SAMPLE ? sampling->sites[record->parent - 1]
                                                         : NONE;
}

// Named code has no lines. If a call of it is open, the sample is that call's.
static struct hit locate_in_named_code(struct sampling *sampling, const struct trace_record *record)
{
    struct hit hit = {
        .path = merge_caller_path(sampling->work, record), .site = NONE, .own_site = NONE};
    uint32_t function = resolver_callee(sampling->resolver, record);

    if (hit.path == NONE || sampling->work->profile->paths.items[hit.path].function != function)
        hit.path =
            path_below(sampling, (struct path){hit.path, function, site_above(sampling, record)});
    return hit;
}

static struct hit locate_sample(struct sampling *sampling, const struct trace_record *record,
                                uint32_t place)
{
    struct resolver *resolver = sampling->resolver;
    struct hit hit = {.path = merge_caller_path(sampling->work, record)};
    uint32_t hook_place = hook_of_host(sampling, record, place);
    bool is_in_root_frame =
        record->parent != TRACE_ID_OUTSIDE &&
        native_record(sampling->work->source, record->parent) == TRACE_ID_OUTSIDE &&
        !(record_with_id(sampling, record->parent)->flags & TRACE_RECORD_SAMPLE);

    // No record says which function began a region at the root, so it is taken to be this one.
    if (hook_place == NONE && !is_in_root_frame)
        hit.path =
            path_below(sampling, (struct path){hit.path, resolver_sampled_function(resolver, place),
                                               site_above(sampling, record)});
    find_sites(resolver, &hit, place, hook_place);
    return hit;
}

static void add_sample(struct sampling *sampling, uint32_t index)
{
    struct thread_merge *work = sampling->work;
    const struct trace_record *record = &work->source->records.items[index];
    bool is_named = record->flags & TRACE_RECORD_NAMED;
    uint32_t place = is_named ? NONE : resolver_sample_place(sampling->resolver, record);

    if (!is_named && resolver_is_in_hook(sampling->resolver, place)) {
        work->paths[index] = merge_caller_path(work, record);
        sampling->sites[index] = NONE;
        merge_add_overhead(work, record->counters.self);
        merge_add_events_in_hooks(work, index);
        return;
    }

    struct hit hit =
        is_named ? locate_in_named_code(sampling, record) : locate_sample(sampling, record, place);

    work->paths[index] = hit.path;
    sampling->sites[index] = hit.site;
    merge_add_hit(work, hit, record->counters.self);
    merge_add_events(work, index, hit);
}

// Whether the thread has any sample record.
static bool find_sampled(struct sampling *sampling)
{
    const struct image_thread *source = sampling->work->source;
    bool found = false;

    for (size_t index = source->records.count; index-- > 0;) {
        const struct trace_record *record = &source->records.items[index];
        const struct trace_record *parent = record_with_id(sampling, record->parent);

        if (!(record->flags & TRACE_RECORD_SAMPLE) || !sampling->work->is_needed[index])
            continue;
        found = true;
        sampling->is_sampled[index] |= merge_weight(sampling->work, record->counters.self) > 0 ||
                                       merge_has_events(sampling->work, index);
        if (sampling->is_sampled[index] && parent && parent->flags & TRACE_RECORD_SAMPLE)
            sampling->is_sampled[record->parent - 1] = true;
    }
    return found;
}

void merge_samples(struct thread_merge *work)
{
    size_t count = work->source->records.count;
    struct sampling sampling = {.work = work,
                                .resolver = work->merger->resolver,
                                .is_sampled = memory_allocate(count, sizeof(bool))};

    if (find_sampled(&sampling)) {
        sampling.sites = memory_allocate(count, sizeof *sampling.sites);
        index_callees(&sampling);
    }
    for (uint32_t index = 0; sampling.sites && index < count; index++) {
        if (sampling.is_sampled[index])
            add_sample(&sampling, index);
    }
    map_free(&sampling.callees);
    free(sampling.sites);
    free(sampling.is_sampled);
}
