#include "analyzer/timeline/watches.h"

#include "analyzer/base/values.h"

const struct recorded_watch *watch_numbered(const struct watches *watches, uint32_t number)
{
    uint32_t index = map_find(&watches->by_number, number, 0);

    return index != NONE ? &watches->all.items[index] : NULL;
}

// Both lead to a path of each function that the image counts calls of.
struct callees {
    struct map by_function, by_address;
};

static struct callees find_callees(const struct resolver *resolver)
{
    struct callees callees = {0};

    array_each(thread, &resolver->image->threads) {
        for (size_t index = 0; index < thread->records.count; index++) {
            const struct trace_record *record = &thread->records.items[index];
            uint32_t path = thread->paths[index];

            if (path == NONE || record->flags & TRACE_RECORD_SAMPLE)
                continue;
            *map_slot(&callees.by_function, resolver->profile->paths.items[path].function, 0) =
                path;
            if (!(record->flags & TRACE_RECORD_NAMED))
                *map_slot(&callees.by_address, record->callee, record->callee_module) = path;
        }
    }
    return callees;
}

// A watch has its function's start, but records may have the address after its entry hook. Without
// the binary, those would be two functions. No function with hooks is shorter than HOOK_REACH.
static uint64_t address_in_records(const struct callees *callees, const struct trace_watch *watch)
{
    enum { HOOK_REACH = 16 };

    for (uint64_t offset = 0; offset < HOOK_REACH; offset++) {
        if (map_find(&callees->by_address, watch->address + offset, watch->module) != NONE)
            return watch->address + offset;
    }
    return watch->address;
}

static void add_watches(struct watches *watches, struct resolver *resolver)
{
    struct callees callees = find_callees(resolver);

    array_each(each, &watches->kept.watches) {
        const struct trace_watch *fields = each->fields;
        struct trace_record record = {.callee = address_in_records(&callees, fields),
                                      .callee_module = fields->module,
                                      .hook_site_module = fields->module};
        struct recorded_watch watch = {fields, .function = resolver_callee(resolver, &record)};

        watch.path = map_find(&callees.by_function, watch.function, 0);
        if (signature_check(each->signature, fields->signature_size))
            watch.signature = each->signature;
        if (watch.path == NONE || watch_numbered(watches, fields->number))
            continue;
        *map_slot(&watches->by_function, watch.function, 0) =
            *map_slot(&watches->by_number, fields->number, 0) = array_append(&watches->all, watch);
    }
    map_free(&callees.by_function);
    map_free(&callees.by_address);
}

void watches_mark_functions(struct resolver *resolver, const char *trace)
{
    struct profile *profile = resolver->profile;
    struct callees callees = find_callees(resolver);
    struct image_watches kept;

    image_watches_read(&kept, resolver->image, trace);
    array_each(each, &kept.watches) {
        uint32_t path = map_find(&callees.by_address, address_in_records(&callees, each->fields),
                                 each->fields->module);

        if (path != NONE)
            profile->functions.items[profile->paths.items[path].function].is_watched = true;
    }
    image_watches_free(&kept);
    map_free(&callees.by_function);
    map_free(&callees.by_address);
}

// The innermost path of the function at or above `path`, or NONE.
static uint32_t enclosing(const struct profile *profile, uint32_t path, uint32_t function)
{
    while (path != NONE && profile->paths.items[path].function != function)
        path = profile->paths.items[path].parent;
    return path;
}

struct loading {
    struct watches *watches;
    const struct image *image;
    const struct profile *profile;
    struct map threads; // the image's, by number
};

static const struct image_thread *thread_numbered(const struct loading *work, uint32_t number)
{
    uint32_t index = map_find(&work->threads, number, 0);

    return index != NONE ? &work->image->threads.items[index] : NULL;
}

// NULL if it is not there; else `*path` is its path, which may be NONE.
static const struct trace_record *find_record(const struct loading *work, uint32_t thread,
                                              uint32_t id, uint32_t *path)
{
    struct record_home home = image_record_home(work->image, thread);
    const struct image_thread *holder = thread_numbered(work, home.thread);

    if (!holder || id == 0 || id > home.count || id > holder->records.count - home.shift)
        return NULL;
    *path = holder->paths[home.shift + id - 1];
    return &holder->records.items[home.shift + id - 1];
}

// Both samplers may have seen a call, but only one sees its waits.
static void add_samples(const struct loading *work, struct kept_call *call,
                        const struct trace_call_samples *samples)
{
    int64_t blocked_ns = 0;

    for (const struct trace_call_part *part = samples->parts;
         part < samples->parts + samples->part_count; part++) {
        struct sampled_part taken = {.path = NONE};

        find_record(work, samples->thread, part->record, &taken.path);
        *(part->is_wait ? &taken.blocked_ns : &taken.cpu_ns) = amount_of_unsigned(part->ns);
        amount_add(&blocked_ns, taken.blocked_ns);
        array_append(&call->parts, taken);

        uint32_t stack = enclosing(work->profile, taken.path, call->watch->function);

        call->path =
            stack != NONE && path_is_of_pairs(work->profile, call->path) ? stack : call->path;
    }
    call->samples += samples->samples;
    call->forgotten_ns = amount_max(call->forgotten_ns, amount_of_unsigned(samples->forgotten_ns));
    if (samples->knows_waits) {
        call->knows_waits = true;
        call->blocked_ns = blocked_ns;
        call->preempted_ns = amount_of_unsigned(samples->preempted_ns);
    }
}

static void add_call(struct loading *work, const struct recorded_watch *watch,
                     const struct trace_slow_call *fields)
{
    const struct image_thread *thread = thread_numbered(work, fields->thread);
    struct kept_call call = {fields,
                             watch,
                             .path = NONE,
                             .knows_waits = fields->flags & TRACE_CALL_KNOWS_WAITS,
                             .blocked_ns = amount_of_unsigned(fields->blocked),
                             .preempted_ns = amount_of_unsigned(fields->preempted)};
    const struct trace_record *record =
        find_record(work, fields->thread, fields->record, &call.path);

    if (!thread || fields->duration < 0)
        return;
    call.thread = thread->merged;
    if (call.path == NONE || work->profile->paths.items[call.path].function != watch->function)
        call.path = watch->path;
    call.is_nested = !image_is_light(work->image) && record && record->context != fields->record;
    call.is_nested |= enclosing(work->profile, work->profile->paths.items[call.path].parent,
                                watch->function) != NONE;
    *map_slot(&work->watches->call_index, fields->start, map_pair(call.thread, watch->function)) =
        array_append(&work->watches->calls, call);
}

static void join_samples(struct loading *work)
{
    struct watches *watches = work->watches;
    struct map calls = {0};

    array_each(call, &watches->calls)
        *map_slot(&calls, call->fields->entered_ticks,
                  map_pair(call->fields->tid, call->watch->fields->number)) =
            call - watches->calls.items;
    array_each(samples, &watches->kept.samples) {
        uint32_t index = map_find(&calls, (*samples)->entered_ticks,
                                  map_pair((*samples)->tid, (*samples)->watch));

        if (index != NONE)
            add_samples(work, &watches->calls.items[index], *samples);
    }
    map_free(&calls);
}

void watches_load(struct watches *watches, struct resolver *resolver, const char *path)
{
    struct loading work = {watches, resolver->image, resolver->profile, {0}};

    image_watches_read(&watches->kept, resolver->image, path);
    add_watches(watches, resolver);
    array_each(thread, &work.image->threads)
        *map_slot(&work.threads, thread->fields.segment.thread, 0) =
            thread - work.image->threads.items;
    array_each(watch, &watches->all) {
        for (size_t place = 0; place <= TRACE_SLOW_CALLS; place++) {
            if (watch->fields->slowest[place].seal != 0)
                add_call(&work, watch, &watch->fields->slowest[place]);
        }
    }
    join_samples(&work);
    map_free(&work.threads);
}

void watches_free(struct watches *watches)
{
    array_each(call, &watches->calls)
        array_free(&call->parts);
    array_free(&watches->calls);
    array_free(&watches->all);
    map_free(&watches->by_number);
    map_free(&watches->by_function);
    map_free(&watches->call_index);
    image_watches_free(&watches->kept);
}

// No record says how many calls there were, nor which calls they lie in.
void watches_make_track(const struct watches *watches, struct track *track,
                        const struct image_thread *thread, const struct chunk_file *file)
{
    *track = (struct track){.thread = thread->merged,
                            .start_ticks = thread->fields.start_ticks,
                            .end_ticks = thread->fields.last_ticks,
                            .tail = INT64_MAX,
                            .has_ended = thread->fields.flags & TRACE_THREAD_ENDED,
                            .may_outlive_end = true,
                            .nests_tail_calls = true};
    track_find_chunks(track, file, thread->fields.segment.thread);
    array_each(watch, &watches->all)
        track->record_count = amount_max(track->record_count, watch->fields->number);
    track->records = memory_allocate(track->record_count + 2, sizeof *track->records);
    for (uint32_t id = 0; id <= track->record_count; id++) {
        const struct recorded_watch *watch = watch_numbered(watches, id);

        track->records[id] = (struct track_record){.path = watch ? watch->path : NONE,
                                                   .context = id,
                                                   .parent = RECORD_LOST,
                                                   .caller = RECORD_LOST,
                                                   .is_call = id != 0,
                                                   .calls = INT64_MAX};
    }
}

static char *take_text(struct writer *text)
{
    char *copy = memory_copy_string(writer_text(text));

    writer_finish(text);
    return copy;
}

char *call_arguments_text(const struct call_values *values)
{
    struct writer text = {0};

    if (!values || !values->signature || values->signature->argument_count == 0)
        return NULL;
    write_arguments(&text, values->signature, values->arguments, values->arguments_size);
    return take_text(&text);
}

char *call_result_text(const struct call_values *values)
{
    struct writer text = {0};

    if (!values || !values->signature || !values->signature->has_result)
        return NULL;

    struct value result = value_of_parameter(values->signature, values->signature->argument_count,
                                             values->result, values->result_size);

    write_value(&text, &result);
    return take_text(&text);
}
