#include "analyzer/load/stacks.h"

#include "analyzer/load/event_rows.h"
#include "analyzer/resolve/library_calls.h"
#include "analyzer/symbols/calls.h"

enum { MOST_TAIL_CALLS_RESTORED = 16 };

// A sample record, once it is merged.
struct frame {
    uint32_t place; // NONE in named code
    uint32_t path;  // NONE in start code, which is left out of its callees' paths
    uint32_t site;  // the line that makes the next call
    bool is_cut, is_overhead;
    struct hit hit; // where a sample at the place belongs
};

// The function below `above`. Calls of a function by itself, or by its own parts, stay on its path.
static struct frame enter(struct thread_merge *work, struct frame above, uint32_t function)
{
    if (above.path == NONE || work->profile->paths.items[above.path].function != function)
        above.path =
            merge_enter_sampled_path(work, (struct path){above.path, function, above.site});
    above.site = NONE;
    return above;
}

// The one function that the call at the place names, or NONE.
static uint32_t direct_callee(struct merger *merger, uint32_t place)
{
    struct binary *binary = resolver_binary(merger->resolver, place);
    uint32_t callee = tail_calls_only(&merger->tail_calls, (struct departure){place, false});

    return callee != NONE && binary &&
                   binary_called_name(binary, merger->resolver->places.items[place].address + 1)
               ? callee
               : NONE;
}

// Enters the functions that the call in `above` reached before it jumped on to `host`.
static struct frame enter_tail_calls(struct thread_merge *work, struct frame above, uint32_t host)
{
    struct tail_calls *calls = &work->merger->tail_calls;
    struct departure from = {above.place, false};

    if (tail_calls_find(calls, from, host))
        return above;

    uint32_t next = tail_calls_step(calls, from, host);

    next = next != NONE ? next : direct_callee(work->merger, above.place);
    for (int step = 0; next != NONE && step < MOST_TAIL_CALLS_RESTORED; step++) {
        from = (struct departure){next, true};
        above = enter(work, above, next);
        next = tail_calls_step(calls, from, host);

        const struct transfer *jump = tail_calls_find(calls, from, next != NONE ? next : host);

        above.site = jump ? jump->site : NONE;
    }
    return above;
}

static struct frame enter_host(struct thread_merge *work, struct frame above, uint32_t place)
{
    struct merger *merger = work->merger;
    uint32_t library = map_find(&merger->library_sites, above.place, 0);

    if (library != NONE && library_runs_at(merger->resolver, library, place) &&
        !frames_has_hooks(&merger->frames, place))
        return enter(work, above, library);

    uint32_t host = frames_host(&merger->frames, place);

    return enter(work, above.place == NONE ? above : enter_tail_calls(work, above, host), host);
}

// Goes on from the machine function into the inlined ones that have hooks.
static struct hit enter_inlined(struct thread_merge *work, struct frame *frame)
{
    struct resolver *resolver = work->merger->resolver;
    struct origin own = resolver_own_origin(resolver, frame->place, NONE);
    struct inlined_calls calls;

    frames_find_inlined(&work->merger->frames, (struct origin){frame->place, 0}, &calls);
    for (size_t index = calls.count; index-- > 0;) {
        frame->site = resolver_site(resolver, calls.items[index].made_at);
        *frame = enter(work, *frame, calls.items[index].function);
        own = calls.items[index].own;
    }
    frame->site = resolver_site(resolver, (struct origin){frame->place, 0});
    return (struct hit){
        .path = frame->path, .site = frame->site, .own_site = resolver_site(resolver, own)};
}

static struct frame frame_above(struct thread_merge *work, const struct frame *frames,
                                const struct trace_record *record)
{
    struct frame above = {NONE, NONE, NONE, .is_cut = record->flags & TRACE_RECORD_CUT};

    if (record->parent == RECORD_LOST) {
        above.is_cut = true;
        above.path = merge_enter_marker(work, "[damaged]");
    } else if (id_is_record(record->parent) &&
               work->source->records.items[record->parent - 1].flags & TRACE_RECORD_SAMPLE) {
        above = frames[record->parent - 1];
    } else if (above.is_cut) {
        above.path = merge_enter_marker(work, CUT_MARKER);
    }
    // A handler was not called from where the signal came.
    if (record->flags & TRACE_RECORD_SIGNAL) {
        above.place = above.site = NONE;
        above.is_overhead = false;
    }
    return above;
}

static void add_waiting(struct thread_merge *work, uint32_t path, int64_t ns)
{
    profile_add_value(work->profile, METRIC_TIME, merge_tally(work, path), ns);
    profile_add_value(work->profile, METRIC_WAIT, merge_tally(work, path), ns);
}

static void add_weight(struct thread_merge *work, struct hit hit, bool is_cut, int64_t self)
{
    struct thread *thread = &work->profile->threads.items[work->thread];

    amount_add(is_cut ? &thread->cut_ns : &thread->rooted_ns, self);
    merge_add_hit(work, hit, self);
}

static struct frame add_frame(struct thread_merge *work, const struct frame *frames, uint32_t index)
{
    struct resolver *resolver = work->merger->resolver;
    const struct trace_record *record = &work->source->records.items[index];
    int64_t self = merge_weight(work, record->counters.self);
    int64_t waiting = amount_max(thread_waiting(work->source, index), 0);
    struct frame frame = frame_above(work, frames, record);
    uint32_t place =
        record->flags & TRACE_RECORD_NAMED ? NONE : resolver_sample_place(resolver, record);

    frame.is_overhead |= place != NONE && resolver_is_in_hook(resolver, place);
    if (frame.is_overhead) {
        merge_add_overhead(work, self);
        merge_add_events_in_hooks(work, index);
        return frame;
    }

    struct frame above = frame;
    bool is_start = place != NONE && frame.path == NONE &&
                    frames_is_start_code(&work->merger->frames, place, record->parent == 0);

    if (is_start && self == 0 && waiting == 0 && !merge_has_events(work, index))
        return above;
    if (place == NONE) {
        frame = enter(work, above, resolver_callee(resolver, record));
        frame.place = NONE;
        frame.hit = (struct hit){.path = frame.path, .site = NONE, .own_site = NONE};
    } else if (above.place == NONE || !resolver_is_in_system_call_helper(resolver, place)) {
        frame = enter_host(work, above, place);
        frame.place = place;
        frame.hit = enter_inlined(work, &frame);
    }
    add_weight(work, frame.hit, frame.is_cut, self);
    merge_add_events(work, index, frame.hit);
    add_waiting(work, frame.path, waiting);
    return is_start ? above : frame;
}

static void add_markers(struct thread_merge *work)
{
    const struct image_thread *source = work->source;
    struct hit unplaced = {.site = NONE};

    if (source->fields.outside.self > 0) {
        unplaced.path = merge_enter_marker(work, CUT_MARKER);
        add_weight(work, unplaced, true, source->fields.outside.self);
    }
    if (source->unseen_ns > 0) {
        unplaced.path = merge_enter_marker(work, UNSEEN_MARKER);
        merge_add_hit(work, unplaced, source->unseen_ns);
    }
    if (source->stackless_ns > 0)
        add_waiting(work, merge_enter_marker(work, WAITING_MARKER), source->stackless_ns);
}

void merge_stacks(struct thread_merge *work)
{
    const struct image_thread *source = work->source;
    struct frame *frames = memory_allocate(source->records.count, sizeof *frames);

    for (uint32_t index = 0; index < source->records.count; index++) {
        work->paths[index] = NONE;
        if (work->is_needed[index] && source->records.items[index].flags & TRACE_RECORD_SAMPLE) {
            frames[index] = add_frame(work, frames, index);
            work->paths[index] = frames[index].path;
        }
    }
    add_markers(work);
    free(frames);
}
