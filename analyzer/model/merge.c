#include "analyzer/model/merge.h"

#include "analyzer/base/amount.h"
#include "analyzer/model/repair.h"

// The hooks cost more in a real program than calibration can show, however steady it is.
#define LEAST_DOUBT_OF_COST 0.05
#define COST_UNITS_PER_TICK 256.0

// The merging of one thread.
struct work {
    struct merger *merger;
    struct profile *profile;
    const struct trace_header *header;
    struct image_thread *source;
    uint32_t thread;
    uint32_t first_tally;
    uint32_t *hook_places, *paths; // by record
    bool has_dropped, hides_open_calls;
};

static uint32_t tally_of(struct work *work, uint32_t path)
{
    struct merger *merger = work->merger;

    while (merger->latest_tallies.count <= path)
        array_append(&merger->latest_tallies, NONE);

    uint32_t *latest = &merger->latest_tallies.items[path];

    if (*latest == NONE || *latest < work->first_tally)
        *latest = profile_add_tally(work->profile, (struct tally){work->thread, path});
    return *latest;
}

// A path gets its tally when the thread first meets it, so a parent's comes before its children's.
static uint32_t enter_path(struct work *work, struct path path)
{
    uint32_t index = profile_path(work->profile, path);

    tally_of(work, index);
    return index;
}

static uint32_t enter_marker(struct work *work, const char *name)
{
    return enter_path(work,
                      (struct path){NONE, resolver_marker(work->merger->resolver, name), NONE});
}

static void add_values(struct work *work, uint32_t path, const struct trace_counters *counters)
{
    uint32_t tally = tally_of(work, path);

    amount_add(&work->profile->values[METRIC_TIME].items[tally],
               ticks_to_ns(work->header, counters->self));
    amount_add(&work->profile->values[METRIC_CALLS].items[tally],
               amount_of_unsigned(counters->calls));
}

static void add_edge(struct work *work, struct edge edge, const struct trace_counters *counters)
{
    bool is_timed = counters->min <= counters->max;

    edge.thread = work->thread;
    edge.calls = amount_of_unsigned(counters->calls);
    edge.sum_ns = ticks_to_ns(work->header, counters->sum);
    edge.min_ns = is_timed ? ticks_to_ns(work->header, counters->min) : INT64_MAX;
    edge.max_ns = is_timed ? ticks_to_ns(work->header, counters->max) : INT64_MIN;
    edge.hides_open_calls = work->hides_open_calls;
    array_append(&work->profile->edges, edge);
}

static uint32_t caller_path(struct work *work, const struct trace_record *record)
{
    if (record->flags & TRACE_RECORD_STAND_IN) {
        uint32_t path = enter_marker(work, "[shortened]");

        work->profile->shortened = work->profile->paths.items[path].function;
        return path;
    }
    if (record->parent == RECORD_LOST)
        return enter_marker(work, "[damaged]");
    return record->parent == TRACE_ID_OUTSIDE ? NONE : work->paths[record->parent - 1];
}

static void add_record(struct work *work, uint32_t index)
{
    struct resolver *resolver = work->merger->resolver;
    const struct trace_record *record = &work->source->records.items[index];
    struct edge edge = {
        .caller = caller_path(work, record),
        .site =
            resolver_site(resolver, resolver_origin(resolver, record, work->hook_places[index])),
        // Dropped calls' time is on no path, and the trace does not say who made them.
        .leaks = work->has_dropped || record->flags & TRACE_RECORD_SHORTENED,
    };

    if (record->context == index + 1)
        edge.callee = enter_path(
            work, (struct path){edge.caller, resolver_callee(resolver, record), edge.site});
    else
        edge.callee = work->paths[record->context - 1];
    work->paths[index] = edge.callee;
    add_values(work, edge.callee, &record->counters);
    if (!(record->flags & TRACE_RECORD_STAND_IN))
        add_edge(work, edge, &record->counters);
}

static void add_dropped(struct work *work)
{
    struct edge edge = {.caller = NONE, .callee = enter_marker(work, "[dropped]"), .site = NONE};
    struct trace_counters counters = work->source->fields.dropped;

    counters.sum = counters.self; // durations are not known for all of them
    add_values(work, edge.callee, &counters);
    add_edge(work, edge, &counters);
}

// Too much overhead taken from a call is time that belongs to its caller's total, so the caller
// pays for raising it to zero, and totals stay as they were measured.
static void settle_deficits(struct work *work)
{
    struct profile *profile = work->profile;
    int64_t *times = profile->values[METRIC_TIME].items;

    for (size_t tally = profile->tallies.count; tally-- > work->first_tally;) {
        if (times[tally] >= 0)
            continue;

        uint32_t parent = profile->paths.items[profile->tallies.items[tally].path].parent;

        if (parent != NONE)
            amount_add(&times[work->merger->latest_tallies.items[parent]], times[tally]);
        times[tally] = 0;
    }
}

static double call_doubt_ns(const struct work *work)
{
    const struct trace_thread *fields = &work->source->fields;
    double least = LEAST_DOUBT_OF_COST * ((double)fields->inner_cost + fields->outer_cost);
    double doubt = fields->cost_spread > least ? fields->cost_spread : least;

    return doubt / COST_UNITS_PER_TICK * (double)work->header->femtoseconds_per_tick / 1e6;
}

static void add_thread(struct work *work, uint32_t process)
{
    const struct trace_thread *fields = &work->source->fields;
    int64_t wall = amount_between(fields->start_ticks, fields->last_ticks);
    int64_t kept = amount_sum(fields->outside.self, fields->dropped.self);

    array_each(record, &work->source->records)
        amount_add(&kept, record->counters.self);

    struct thread thread = {
        .process = process,
        .tid = fields->tid,
        .name = intern_bytes(&work->profile->strings, fields->name, sizeof fields->name),
        .wall_ns = ticks_to_ns(work->header, wall),
        .cpu_ns = amount_of_unsigned(fields->cpu_ns),
        .outside_ns = ticks_to_ns(work->header, amount_max(fields->outside.self, 0)),
        .overhead_ns = ticks_to_ns(work->header, wall - amount_clamp(kept, 0, wall)),
        .call_doubt_ns = call_doubt_ns(work),
    };

    work->thread = array_append(&work->profile->threads, thread);
}

static bool has_shortened_paths(const struct image_thread *thread)
{
    array_each(record, &thread->records) {
        if (record->flags & (TRACE_RECORD_SHORTENED | TRACE_RECORD_STAND_IN))
            return true;
    }
    return false;
}

static void repair(struct work *work, uint64_t end_ticks)
{
    struct image_thread *source = work->source;
    const struct trace_thread *fields = &source->fields;
    bool is_open = !(fields->flags & TRACE_THREAD_ENDED) && fields->segment.size != 0;

    if (is_open)
        repair_open_calls(source, end_ticks);
    work->has_dropped = fields->dropped.calls != 0 || fields->dropped.self > 0;
    work->hides_open_calls = is_open && fields->current != TRACE_ID_OUTSIDE &&
                             (work->has_dropped || has_shortened_paths(source));

    for (size_t index = 0; index < source->records.count; index++)
        work->hook_places[index] =
            resolver_hook_place(work->merger->resolver, &source->records.items[index]);
    repair_parents(source, work->merger->resolver, work->hook_places, &work->merger->standings);
}

void merger_add_thread(struct merger *merger, struct image_thread *thread, uint32_t process,
                       uint64_t end_ticks)
{
    struct profile *profile = merger->resolver->profile;
    struct work work = {
        .merger = merger,
        .profile = profile,
        .header = &merger->resolver->image->file.header,
        .source = thread,
        .first_tally = profile->tallies.count,
        .hook_places = memory_allocate(thread->records.count, sizeof *work.hook_places),
        .paths = memory_allocate(thread->records.count, sizeof *work.paths),
    };

    repair(&work, end_ticks);
    add_thread(&work, process);
    map_reserve(&profile->path_index, thread->records.count);
    for (uint32_t index = 0; index < thread->records.count; index++)
        add_record(&work, index);
    if (work.has_dropped)
        add_dropped(&work);
    settle_deficits(&work);
    free(work.hook_places);
    free(work.paths);
}

void merger_free(struct merger *merger)
{
    map_free(&merger->standings);
    array_free(&merger->latest_tallies);
}
