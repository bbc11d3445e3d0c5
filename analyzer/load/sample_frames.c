#include "analyzer/load/sample_frames.h"

#include "analyzer/base/names.h"
#include "analyzer/load/repair.h"

#define SEVERAL (NONE - 1)

static const struct hit nowhere = {.path = NONE, .site = NONE, .own_site = NONE};

static const struct trace_record *record_with_id(const struct sample_frames *all, uint32_t id)
{
    return id_is_record(id) ? &all->work->source->records.items[id - 1] : NULL;
}

const struct trace_record *sample_frames_unwound(const struct sample_frames *all, uint32_t id)
{
    const struct trace_record *record = record_with_id(all, id);
    unsigned kinds = TRACE_RECORD_SAMPLE | TRACE_RECORD_NAMED | TRACE_RECORD_GRAFT;

    return record && (record->flags & kinds) == TRACE_RECORD_SAMPLE ? record : NULL;
}

// The call that a graft stands for, or RECORD_LOST. Its id is the file's, which holds only while
// no record is lost.
static uint32_t grafted_call(const struct sample_frames *all, uint32_t id)
{
    uint64_t call = record_with_id(all, id)->callee;

    return all->resolver->image->damage.lost_records == 0 && call != 0 && call < id &&
                   !(record_with_id(all, call)->flags & TRACE_RECORD_SAMPLE)
               ? call
               : RECORD_LOST;
}

static void find_calls(struct sample_frames *all)
{
    for (uint32_t id = 1; id <= all->work->source->records.count; id++) {
        const struct trace_record *record = record_with_id(all, id);
        uint32_t call = !(record->flags & TRACE_RECORD_SAMPLE) ? id
                        : record->flags & TRACE_RECORD_GRAFT   ? grafted_call(all, id)
                        : id_is_record(record->parent)         ? all->items[record->parent - 1].call
                                                               : 0;

        all->items[id - 1].call = id_is_record(call) ? call : 0;
    }
}

// The call with hooks whose machine frame is open at the record, or 0. Regions and named code run
// in the function that began them.
static uint32_t native_call(const struct sample_frames *all, uint32_t id)
{
    uint32_t call = native_record(all->work->source, all->items[id - 1].call);

    return id_is_record(call) ? call : 0;
}

bool sample_frames_is_site_of_call(const struct sample_frames *all, uint32_t id)
{
    const struct trace_record *record = record_with_id(all, id);
    uint32_t call = native_call(all, id);

    return call != 0 && !sample_frames_unwound(all, record->parent) &&
           resolver_runs_in(all->resolver, resolver_sample_place(all->resolver, record),
                            record_with_id(all, call));
}

static struct hit hit_of(struct sample_frames *all, uint32_t id)
{
    struct hit hit = nowhere;

    if (id == RECORD_LOST)
        hit.path = merge_enter_marker(all->work, "[damaged]");
    else if (id_is_record(id) && record_with_id(all, id)->flags & TRACE_RECORD_SAMPLE)
        hit = all->items[id - 1].hit;
    else if (id_is_record(id))
        hit.path = all->work->paths[id - 1];
    return hit;
}

static void index_callees(struct sample_frames *all)
{
    const struct profile *profile = all->work->profile;

    map_reserve(&all->callees, profile->edges.count - all->work->first_edge);
    for (size_t index = all->work->first_edge; index < profile->edges.count; index++) {
        const struct edge *edge = &profile->edges.items[index];
        uint32_t *slot =
            map_slot(&all->callees, edge->caller, profile->paths.items[edge->callee].function);

        *slot = *slot == NONE || *slot == edge->callee ? edge->callee : SEVERAL;
    }
}

// An instrumented function runs a few instructions before its entry hook and after its exit hook.
// Samples there join its calls, where there is no doubt which.
static uint32_t path_below(struct sample_frames *all, struct path path)
{
    uint32_t called = map_find(&all->callees, path.parent, path.function);

    return called < SEVERAL ? called : merge_enter_sampled_path(all->work, path);
}

// A function's calls of itself, or of its own parts, stay on its path.
static uint32_t enter(struct sample_frames *all, struct hit above, uint32_t function)
{
    if (above.path != NONE && all->work->profile->paths.items[above.path].function == function)
        return above.path;
    return path_below(all, (struct path){above.path, function, above.site});
}

// Repeats the call's path below its host's.
static struct hit enter_graft(struct sample_frames *all, struct hit above, uint32_t id)
{
    const struct profile *profile = all->work->profile;
    struct hit hit = nowhere;

    all->chain.count = 0;
    for (uint32_t path = hit_of(all, grafted_call(all, id)).path; path != NONE;
         path = profile->paths.items[path].parent)
        array_append(&all->chain, path);
    hit.path = above.path;
    for (size_t index = all->chain.count; index-- > 0;) {
        struct path path = profile->paths.items[all->chain.items[index]];

        path.site = path.parent == NONE ? above.site : path.site;
        path.parent = hit.path;
        hit.path = merge_enter_sampled_path(all->work, path);
    }
    return hit;
}

static struct hit hit_on(struct sample_frames *all, uint32_t path, uint32_t place,
                         uint32_t hook_place)
{
    struct resolver *resolver = all->resolver;

    return (struct hit){
        .path = path,
        .site = resolver_site(resolver, (struct origin){place, 0}),
        .own_site = resolver_site(resolver, resolver_own_origin(resolver, place, hook_place))};
}

// With a `hook_place`, the place is in the function of `above` itself.
static struct hit hit_at(struct sample_frames *all, struct hit above, uint32_t place,
                         uint32_t hook_place)
{
    uint32_t path = hook_place != NONE
                        ? above.path
                        : enter(all, above, resolver_sampled_function(all->resolver, place));

    return hit_on(all, path, place, hook_place);
}

// No record says which function began a region at the root, so a sample's is taken to be that one.
static bool is_in_root_region(const struct sample_frames *all, const struct trace_record *record)
{
    return all->are_samples && id_is_record(record->parent) &&
           !(record_with_id(all, record->parent)->flags & TRACE_RECORD_SAMPLE) &&
           native_record(all->work->source, record->parent) == TRACE_ID_OUTSIDE;
}

// It runs the libraries' constructors, and has no unwind table to say that it has no caller.
static bool is_loaders_start(struct sample_frames *all, uint32_t place)
{
    uint32_t module = all->resolver->places.items[place].module;

    return module != NONE && starts_with(all->work->profile->modules.items[module].name, "ld-") &&
           frames_is_start_code(&all->work->merger->frames, place, true);
}

static struct hit enter_frame(struct sample_frames *all, struct hit above, uint32_t id)
{
    struct resolver *resolver = all->resolver;
    struct frames *frames = &all->work->merger->frames;
    const struct trace_record *record = record_with_id(all, id);
    uint32_t place = resolver_sample_place(resolver, record), hook_place = NONE;
    bool is_outermost = !sample_frames_unwound(all, record->parent);
    bool follows_start =
        is_outermost ? native_call(all, id) == 0 : all->items[record->parent - 1].is_start;

    if (all->are_samples && resolver_is_in_hook(resolver, place)) {
        all->items[id - 1].is_in_hook = true;
        return (struct hit){.path = above.path, .site = NONE, .own_site = NONE};
    }
    if (!is_outermost && resolver_is_in_system_call_helper(resolver, place))
        return above;
    if (is_in_root_region(all, record))
        return hit_on(all, above.path, place, NONE);
    if (sample_frames_is_site_of_call(all, id)) {
        hook_place = all->work->hook_places[native_call(all, id) - 1];
    } else if (record->flags & TRACE_RECORD_CUT && !is_loaders_start(all, place)) {
        above.path = enter(all, above, resolver_marker(resolver, CUT_MARKER));
    } else if (follows_start && frames_is_start_code(frames, place, is_outermost)) {
        all->items[id - 1].is_start = true;
        return above;
    }
    if (record->flags & TRACE_RECORD_SIGNAL) // a handler was not called from where the signal came
        above.site = NONE;
    return hit_at(all, above, place, hook_place);
}

static void add_frame(struct sample_frames *all, uint32_t id)
{
    const struct trace_record *record = record_with_id(all, id);
    struct hit above = hit_of(all, record->parent), hit = nowhere;
    struct sample_frame *frame = &all->items[id - 1];

    frame->is_cut = record->flags & TRACE_RECORD_CUT;
    frame->is_unwound_from_root = record->parent == TRACE_ID_OUTSIDE;
    if (id_is_record(record->parent)) {
        frame->is_cut |= all->items[record->parent - 1].is_cut;
        frame->is_unwound_from_root = all->items[record->parent - 1].is_unwound_from_root;
    }
    if (record->flags & TRACE_RECORD_GRAFT)
        hit = enter_graft(all, above, id);
    else if (record->flags & TRACE_RECORD_NAMED)
        hit.path = enter(all, above, resolver_callee(all->resolver, record));
    else
        hit = enter_frame(all, above, id);
    frame->hit = hit;
}

struct hit sample_frames_hit(struct sample_frames *all, uint32_t id)
{
    struct hit hit = hit_of(all, id);

    if (id_is_record(id) && all->items[id - 1].is_start && hit.path == NONE)
        return hit_at(all, hit, resolver_sample_place(all->resolver, record_with_id(all, id)),
                      NONE);
    if (hit.path == NONE)
        hit.path =
            merge_enter_marker(all->work, id == TRACE_ID_DROPPED ? "[dropped]" : "[no caller]");
    return hit;
}

void sample_frames_want(struct sample_frames *all, uint32_t id)
{
    for (const struct trace_record *record;
         (record = record_with_id(all, id)) && record->flags & TRACE_RECORD_SAMPLE &&
         !all->items[id - 1].is_wanted;
         id = record->parent)
        all->items[id - 1].is_wanted = true;
}

void sample_frames_init(struct sample_frames *all, struct thread_merge *work, bool are_samples)
{
    *all = (struct sample_frames){
        work, work->merger->resolver, .are_samples = are_samples,
        .items = memory_allocate(work->source->records.count, sizeof *all->items)};
    work->merger->frames.resolver = all->resolver;
    find_calls(all);
}

void sample_frames_add(struct sample_frames *all)
{
    for (uint32_t id = 1; id <= all->work->source->records.count; id++) {
        if (!all->items[id - 1].is_wanted)
            continue;
        if (all->are_samples && !all->knows_callees)
            index_callees(all);
        all->knows_callees = true;
        add_frame(all, id);
    }
}

void sample_frames_free(struct sample_frames *all)
{
    map_free(&all->callees);
    array_free(&all->chain);
    free(all->items);
}
