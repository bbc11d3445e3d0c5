#include "analyzer/model/merge.h"

#include "analyzer/base/progress.h"
#include "analyzer/model/repair.h"
#include "analyzer/model/thread_merge.h"

// The hooks cost more in a real program than calibration can show, however steady it is.
#define LEAST_DOUBT_OF_COST 0.25
#define COST_UNITS_PER_TICK 256.0

enum { RECORDS_BETWEEN_REPORTS = 1024 };

static uint32_t tally_of(struct thread_merge *work, uint32_t path)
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
uint32_t merge_enter_path(struct thread_merge *work, struct path path)
{
    uint32_t index = profile_path(work->profile, path);

    tally_of(work, index);
    return index;
}

static uint32_t enter_marker(struct thread_merge *work, const char *name)
{
    return merge_enter_path(
        work, (struct path){NONE, resolver_marker(work->merger->resolver, name), NONE});
}

int64_t merge_weight(const struct thread_merge *work, int64_t self)
{
    if (work->timing == TIMING_CYCLES)
        return ticks_to_ns(work->header, self);
    // Nothing is subtracted from samples, so only damage makes their weight negative.
    return work->timing == TIMING_SAMPLES ? amount_max(self, 0) : 0;
}

void merge_add_values(struct thread_merge *work, uint32_t path,
                      const struct trace_counters *counters)
{
    uint32_t tally = tally_of(work, path);

    amount_add(&work->profile->values[work->metric].items[tally],
               merge_weight(work, counters->self));
    amount_add(&work->profile->values[METRIC_CALLS].items[tally],
               amount_of_unsigned(counters->calls));
}

void merge_add_edge(struct thread_merge *work, struct edge edge,
                    const struct trace_counters *counters)
{
    bool is_timed = work->timing == TIMING_CYCLES && counters->min <= counters->max;

    edge.thread = work->thread;
    edge.calls = amount_of_unsigned(counters->calls);
    edge.sum_ns = work->timing == TIMING_CYCLES ? ticks_to_ns(work->header, counters->sum) : 0;
    edge.min_ns = is_timed ? ticks_to_ns(work->header, counters->min) : INT64_MAX;
    edge.max_ns = is_timed ? ticks_to_ns(work->header, counters->max) : INT64_MIN;
    edge.hides_open_calls = work->hides_open_calls;
    array_append(&work->profile->edges, edge);
}

uint32_t merge_caller_path(struct thread_merge *work, const struct trace_record *record)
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

static void add_record(struct thread_merge *work, uint32_t index)
{
    struct resolver *resolver = work->merger->resolver;
    const struct trace_record *record = &work->source->records.items[index];
    struct edge edge = {
        .caller = merge_caller_path(work, record),
        .site =
            resolver_site(resolver, resolver_origin(resolver, record, work->hook_places[index])),
        // Dropped calls' time is on no path, and the trace does not say who made them.
        .leaks = work->has_dropped || record->flags & TRACE_RECORD_SHORTENED,
    };

    if (record->context == index + 1)
        edge.callee = merge_enter_path(
            work, (struct path){edge.caller, resolver_callee(resolver, record), edge.site});
    else
        edge.callee = work->paths[record->context - 1];
    work->paths[index] = edge.callee;
    if (record->flags & TRACE_RECORD_THROTTLED) {
        uint32_t function = work->profile->paths.items[edge.callee].function;

        work->profile->functions.items[function].is_throttled = true;
    }
    merge_add_values(work, edge.callee, &record->counters);
    if (!(record->flags & TRACE_RECORD_STAND_IN))
        merge_add_edge(work, edge, &record->counters);
}

static void add_dropped(struct thread_merge *work)
{
    struct edge edge = {.caller = NONE, .callee = enter_marker(work, "[dropped]"), .site = NONE};
    struct trace_counters counters = work->source->fields.dropped;

    counters.sum = counters.self; // durations are not known for all of them
    merge_add_values(work, edge.callee, &counters);
    merge_add_edge(work, edge, &counters);
}

// Too much overhead taken from a call is time that belongs to its caller's total, so the caller
// pays for raising it to zero, and totals stay as they were measured.
static void settle_deficits(struct thread_merge *work)
{
    struct profile *profile = work->profile;
    int64_t *times = profile->values[work->metric].items;

    for (size_t tally = profile->tallies.count; tally-- > work->first_tally;) {
        if (times[tally] >= 0)
            continue;

        uint32_t parent = profile->paths.items[profile->tallies.items[tally].path].parent;

        if (parent != NONE)
            amount_add(&times[work->merger->latest_tallies.items[parent]], times[tally]);
        times[tally] = 0;
    }
}

static double call_doubt_ns(const struct thread_merge *work)
{
    const struct trace_thread *fields = &work->source->fields;
    double least = LEAST_DOUBT_OF_COST * ((double)fields->inner_cost + fields->outer_cost);
    double doubt = fields->cost_spread > least ? fields->cost_spread : least;

    return doubt / COST_UNITS_PER_TICK * (double)work->header->femtoseconds_per_tick / 1e6;
}

// What the records hold, in their own units.
static int64_t recorded_self(const struct image_thread *source)
{
    int64_t sum = amount_sum(source->fields.outside.self, source->fields.dropped.self);

    array_each(record, &source->records)
        amount_add(&sum, record->counters.self);
    return sum;
}

static void describe_clocked(const struct thread_merge *work, struct thread *thread, int64_t wall)
{
    int64_t kept = amount_clamp(recorded_self(work->source), 0, wall);

    thread->outside_ns =
        ticks_to_ns(work->header, amount_max(work->source->fields.outside.self, 0));
    thread->overhead_ns = ticks_to_ns(work->header, wall - kept);
    thread->call_doubt_ns = call_doubt_ns(work);
}

static void describe_sampled(const struct thread_merge *work, struct thread *thread)
{
    const struct trace_thread *fields = &work->source->fields;
    int64_t outside = amount_max(fields->outside.self, 0);
    int64_t overhead = amount_of_unsigned(fields->sampled_overhead);

    if (fields->flags & (TRACE_THREAD_PERF_SAMPLED | TRACE_THREAD_TIMER_SAMPLED))
        thread->sampler = fields->flags & TRACE_THREAD_PERF_SAMPLED ? SAMPLER_PERF : SAMPLER_TIMER;
    thread->misses_kernel = fields->flags & TRACE_THREAD_KERNEL_UNSAMPLED;
    thread->samples = amount_of_unsigned(fields->samples);
    thread->sampled_weight = amount_max(amount_sum(recorded_self(work->source), overhead), 0);
    if (work->metric == METRIC_EVENTS) {
        thread->outside_events = outside;
        thread->overhead_events = overhead;
        return;
    }
    thread->outside_ns = outside;
    thread->overhead_ns = overhead;
    thread->unseen_ns = amount_max(thread->cpu_ns - thread->sampled_weight, 0);
}

static void add_thread(struct thread_merge *work, uint32_t process)
{
    const struct trace_thread *fields = &work->source->fields;
    int64_t wall = amount_between(fields->start_ticks, fields->last_ticks);
    struct thread thread = {
        .process = process,
        .tid = fields->tid,
        .name = intern_bytes(&work->profile->strings, fields->name, sizeof fields->name),
        .wall_ns = ticks_to_ns(work->header, wall),
        .cpu_ns = amount_of_unsigned(fields->cpu_ns),
    };

    if (work->timing == TIMING_CYCLES)
        describe_clocked(work, &thread, wall);
    else if (work->timing == TIMING_SAMPLES)
        describe_sampled(work, &thread);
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

static void repair(struct thread_merge *work, uint64_t end_ticks)
{
    struct image_thread *source = work->source;
    const struct trace_thread *fields = &source->fields;
    bool is_open = !(fields->flags & TRACE_THREAD_ENDED) && fields->segment.size != 0;

    if (is_open && work->timing == TIMING_CYCLES)
        repair_open_calls(source, end_ticks);
    else if (is_open && end_ticks > fields->last_ticks)
        source->fields.last_ticks = end_ticks;
    work->has_dropped = fields->dropped.calls != 0 || fields->dropped.self > 0;
    work->hides_open_calls = is_open && fields->current != TRACE_ID_OUTSIDE &&
                             (work->has_dropped || has_shortened_paths(source));

    for (size_t index = 0; index < source->records.count; index++) {
        const struct trace_record *record = &source->records.items[index];

        if (index % RECORDS_BETWEEN_REPORTS == RECORDS_BETWEEN_REPORTS - 1)
            progress_report("Finding source lines", index, source->records.count);
        if (!(record->flags & TRACE_RECORD_SAMPLE))
            work->hook_places[index] = resolver_hook_place(work->merger->resolver, record);
    }
    repair_parents(source, work->merger->resolver, work->hook_places, &work->merger->standings);
}

void merger_describe_timing(struct profile *profile, const struct trace_header *header,
                            struct process *process)
{
    // Counts mean the same under any timing, even one that is unknown here.
    process->timing = header->timing == TRACE_TIMING_CYCLES    ? TIMING_CYCLES
                      : header->timing == TRACE_TIMING_SAMPLES ? TIMING_SAMPLES
                                                               : TIMING_NONE;
    process->is_filtered = header->flags & TRACE_PROCESS_FILTERED;
    if (process->timing != TIMING_SAMPLES)
        return;
    process->sample_hz = header->sample_hz;
    if (header->event[0] != '\0')
        process->event = intern_bytes(&profile->strings, header->event, sizeof header->event);
}

void merger_add_thread(struct merger *merger, struct image_thread *thread, uint32_t process,
                       uint64_t end_ticks)
{
    struct profile *profile = merger->resolver->profile;
    struct thread_merge work = {
        .merger = merger,
        .profile = profile,
        .header = &merger->resolver->image->file.header,
        .source = thread,
        .timing = profile->processes.items[process].timing,
        .metric = profile->processes.items[process].event ? METRIC_EVENTS : METRIC_TIME,
        .first_tally = profile->tallies.count,
        .first_edge = profile->edges.count,
        .hook_places = memory_allocate(thread->records.count, sizeof *work.hook_places),
        .paths = memory_allocate(thread->records.count, sizeof *work.paths),
    };

    repair(&work, end_ticks);
    add_thread(&work, process);
    map_reserve(&profile->path_index, thread->records.count);
    for (uint32_t index = 0; index < thread->records.count; index++) {
        if (index % RECORDS_BETWEEN_REPORTS == RECORDS_BETWEEN_REPORTS - 1)
            progress_report("Merging call paths", index, thread->records.count);
        if (!(thread->records.items[index].flags & TRACE_RECORD_SAMPLE))
            add_record(&work, index);
    }
    merge_samples(&work);
    if (work.has_dropped)
        add_dropped(&work);
    settle_deficits(&work);
    free(work.hook_places);
    thread->merged = work.thread;
    thread->paths = work.paths;
}

void merger_free(struct merger *merger)
{
    map_free(&merger->standings);
    array_free(&merger->latest_tallies);
}
