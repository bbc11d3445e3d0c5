#include "analyzer/load/probe_stacks.h"

#include "analyzer/base/names.h"
#include "analyzer/load/probe_rows.h"
#include "analyzer/load/repair.h"
#include "system_libraries.h"

// A sample record on the way to a row.
struct frame {
    struct hit hit; // in start code, which is left out of its callees' paths: its caller's
    uint32_t call;  // the id of the innermost call with hooks at or above it, or 0
    bool is_wanted, is_start;
};

struct probing {
    struct thread_merge *work;
    struct resolver *resolver;
    struct frame *frames; // by record
    ARRAY(uint32_t) chain;
};

static const struct hit nowhere = {.path = NONE, .site = NONE, .own_site = NONE};

static const struct trace_record *record_with_id(const struct probing *probing, uint32_t id)
{
    return id_is_record(id) ? &probing->work->source->records.items[id - 1] : NULL;
}

// NULL unless it is a place in machine code.
static const struct trace_record *unwound_record(const struct probing *probing, uint32_t id)
{
    const struct trace_record *record = record_with_id(probing, id);
    unsigned kinds = TRACE_RECORD_SAMPLE | TRACE_RECORD_NAMED | TRACE_RECORD_GRAFT;

    return record && (record->flags & kinds) == TRACE_RECORD_SAMPLE ? record : NULL;
}

// The call that a graft stands for, or RECORD_LOST. Its id is the file's, which holds only while
// no record is lost.
static uint32_t grafted_call(const struct probing *probing, uint32_t id)
{
    uint64_t call = record_with_id(probing, id)->callee;

    return probing->resolver->image->damage.lost_records == 0 && call != 0 && call < id &&
                   !(record_with_id(probing, call)->flags & TRACE_RECORD_SAMPLE)
               ? call
               : RECORD_LOST;
}

static void find_calls(struct probing *probing)
{
    for (uint32_t id = 1; id <= probing->work->source->records.count; id++) {
        const struct trace_record *record = record_with_id(probing, id);
        uint32_t call = !(record->flags & TRACE_RECORD_SAMPLE) ? id
                        : record->flags & TRACE_RECORD_GRAFT   ? grafted_call(probing, id)
                        : id_is_record(record->parent) ? probing->frames[record->parent - 1].call
                                                       : 0;

        probing->frames[id - 1].call = id_is_record(call) ? call : 0;
    }
}

// The call with hooks whose machine frame is open at the record, or 0. Regions and named code run
// in the function that began them.
static uint32_t native_call(const struct probing *probing, uint32_t id)
{
    uint32_t call = native_record(probing->work->source, probing->frames[id - 1].call);

    return id_is_record(call) ? call : 0;
}

// Whether the record is the place, in its call's own machine frame, that led further in.
static bool is_site_of_call(const struct probing *probing, uint32_t id)
{
    const struct trace_record *record = record_with_id(probing, id);
    uint32_t call = native_call(probing, id);

    return call != 0 && !unwound_record(probing, record->parent) &&
           resolver_runs_in(probing->resolver, resolver_sample_place(probing->resolver, record),
                            record_with_id(probing, call));
}

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (starts_with(text, starts[index]))
            return true;
    }
    return false;
}

// A program may have its own copy of these, which no wrapper stands before.
static bool is_allocator_entry(const struct symbol *symbol)
{
    static const char *const starts[] = {"_Znw",           "_Zna",   "__rust_alloc",
                                         "__rust_realloc", "__rdl_", "__rg_"};

    return symbol && (starts_with_any(symbol->symbol, starts, COUNT_OF(starts)) ||
                      starts_with(symbol->name, "__rustc::"));
}

// The C++ library's templates lie in the program that uses them, and so may a sanitizer's runtime.
static bool is_system_code(const struct probing *probing, uint32_t place)
{
    static const char *const starts[] = {"std::",    "__gnu_cxx::",    "__gthread_",     "pthread_",
                                         "__tsan::", "__interceptor_", "___interceptor_"};
    const struct symbol *symbol = resolver_symbol(probing->resolver, place);
    uint32_t module = probing->resolver->places.items[place].module;

    return (module != NONE &&
            is_system_library(probing->work->profile->modules.items[module].name)) ||
           (symbol && starts_with_any(symbol->name, starts, COUNT_OF(starts)));
}

// The record that a row at `id` is charged to: that one, or one of its callers.
static uint32_t owner_of(const struct probing *probing, uint32_t id)
{
    for (const struct trace_record *record; (record = unwound_record(probing, id));
         id = record->parent) {
        uint32_t place = resolver_sample_place(probing->resolver, record);
        bool is_callers = is_allocator_entry(resolver_symbol(probing->resolver, place)) ||
                          (probing->frames[id - 1].call != 0 && is_system_code(probing, place));

        if (!is_callers || !id_is_record(record->parent) || is_site_of_call(probing, id))
            break;
    }
    return id;
}

static struct hit hit_of(struct probing *probing, uint32_t id)
{
    struct hit hit = nowhere;

    if (id == RECORD_LOST)
        hit.path = merge_enter_marker(probing->work, "[damaged]");
    else if (id_is_record(id) && record_with_id(probing, id)->flags & TRACE_RECORD_SAMPLE)
        hit = probing->frames[id - 1].hit;
    else if (id_is_record(id))
        hit.path = probing->work->paths[id - 1];
    return hit;
}

// A function's calls of itself, or of its own parts, stay on its path.
static uint32_t enter(struct probing *probing, struct hit above, uint32_t function)
{
    if (above.path != NONE && probing->work->profile->paths.items[above.path].function == function)
        return above.path;
    return merge_enter_sampled_path(probing->work, (struct path){above.path, function, above.site});
}

// Repeats the call's path below its host's.
static struct hit enter_graft(struct probing *probing, struct hit above, uint32_t id)
{
    const struct profile *profile = probing->work->profile;
    struct hit hit = nowhere;

    probing->chain.count = 0;
    for (uint32_t path = hit_of(probing, grafted_call(probing, id)).path; path != NONE;
         path = profile->paths.items[path].parent)
        array_append(&probing->chain, path);
    hit.path = above.path;
    for (size_t index = probing->chain.count; index-- > 0;) {
        struct path path = profile->paths.items[probing->chain.items[index]];

        path.site = path.parent == NONE ? above.site : path.site;
        path.parent = hit.path;
        hit.path = merge_enter_sampled_path(probing->work, path);
    }
    return hit;
}

// With a `hook_place`, the place is in the function of `above` itself.
static struct hit hit_at(struct probing *probing, struct hit above, uint32_t place,
                         uint32_t hook_place)
{
    struct resolver *resolver = probing->resolver;

    return (struct hit){
        .path = hook_place != NONE
                    ? above.path
                    : enter(probing, above, resolver_sampled_function(resolver, place)),
        .site = resolver_site(resolver, (struct origin){place, 0}),
        .own_site = resolver_site(resolver, resolver_own_origin(resolver, place, hook_place))};
}

static struct hit enter_frame(struct probing *probing, struct hit above, uint32_t id)
{
    struct resolver *resolver = probing->resolver;
    struct frames *frames = &probing->work->merger->frames;
    const struct trace_record *record = record_with_id(probing, id);
    uint32_t place = resolver_sample_place(resolver, record), hook_place = NONE;
    bool is_outermost = !unwound_record(probing, record->parent);
    bool follows_start =
        is_outermost ? native_call(probing, id) == 0 : probing->frames[record->parent - 1].is_start;

    if (is_site_of_call(probing, id)) {
        hook_place = probing->work->hook_places[native_call(probing, id) - 1];
    } else if (record->flags & TRACE_RECORD_CUT) {
        above.path = enter(probing, above, resolver_marker(resolver, CUT_MARKER));
    } else if (follows_start && frames_is_start_code(frames, place, is_outermost)) {
        probing->frames[id - 1].is_start = true;
        return above;
    }
    if (record->flags & TRACE_RECORD_SIGNAL) // a handler was not called from where the signal came
        above.site = NONE;
    return hit_at(probing, above, place, hook_place);
}

static void add_frame(struct probing *probing, uint32_t id)
{
    const struct trace_record *record = record_with_id(probing, id);
    struct hit above = hit_of(probing, record->parent), hit = nowhere;

    if (record->flags & TRACE_RECORD_GRAFT)
        hit = enter_graft(probing, above, id);
    else if (record->flags & TRACE_RECORD_NAMED)
        hit.path = enter(probing, above, resolver_callee(probing->resolver, record));
    else
        hit = enter_frame(probing, above, id);
    probing->frames[id - 1].hit = hit;
}

static struct hit locate_row(struct probing *probing, uint32_t id)
{
    struct hit hit = hit_of(probing, id);

    if (id_is_record(id) && probing->frames[id - 1].is_start && hit.path == NONE)
        return hit_at(probing, hit,
                      resolver_sample_place(probing->resolver, record_with_id(probing, id)), NONE);
    if (hit.path == NONE)
        hit.path =
            merge_enter_marker(probing->work, id == TRACE_ID_DROPPED ? "[dropped]" : "[no caller]");
    return hit;
}

static void want_frames(struct probing *probing, uint32_t id)
{
    for (const struct trace_record *record;
         (record = record_with_id(probing, id)) && record->flags & TRACE_RECORD_SAMPLE &&
         !probing->frames[id - 1].is_wanted;
         id = record->parent)
        probing->frames[id - 1].is_wanted = true;
}

static bool has_calls(const struct image *image)
{
    array_each(thread, &image->threads) {
        array_each(record, &thread->records) {
            if (!(record->flags & TRACE_RECORD_SAMPLE))
                return true;
        }
    }
    return image->file.header.dropped_calls != 0 || image->damage.lost_records != 0;
}

void describe_probed_process(const struct image *image, struct process *process)
{
    if (!(process->probes & (PROBE_HEAP | PROBE_LOCKS)) || has_calls(image))
        return;
    process->lacks_hooks = true;
    if (process->timing == TIMING_CYCLES) {
        process->timing = TIMING_NONE;
        process->probes &= ~(uint32_t)PROBE_CPU;
    }
}

void merge_probe_rows(struct thread_merge *work)
{
    struct image_thread *source = work->source;

    if (source->rows.count == 0)
        return;

    struct probing probing = {work, work->merger->resolver,
                              .frames =
                                  memory_allocate(source->records.count, sizeof(struct frame))};
    uint32_t *owners = memory_allocate(source->rows.count, sizeof *owners);

    work->merger->frames.resolver = probing.resolver;
    find_calls(&probing);
    for (size_t index = 0; index < source->rows.count; index++) {
        if (row_is_of_probe(&source->rows.items[index].fields))
            want_frames(&probing, owners[index] =
                                      owner_of(&probing, source->rows.items[index].fields.record));
    }
    for (uint32_t id = 1; id <= source->records.count; id++) {
        if (probing.frames[id - 1].is_wanted)
            add_frame(&probing, id);
    }
    array_each(row, &source->rows) {
        if (!row_is_of_probe(&row->fields))
            continue;

        struct hit place = locate_row(&probing, owners[row - source->rows.items]);

        merge_row(work, &row->fields, place);
        row->path = place.path;
        row->site = place.own_site;
    }
    array_free(&probing.chain);
    free(probing.frames);
    free(owners);
}
