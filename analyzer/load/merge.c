#include "analyzer/load/merge.h"

#include "analyzer/base/progress.h"
#include "analyzer/load/event_rows.h"
#include "analyzer/load/pairs.h"
#include "analyzer/load/probe_stacks.h"
#include "analyzer/load/repair.h"
#include "analyzer/load/samples.h"
#include "analyzer/load/stacks.h"
#include "analyzer/load/thread_figures.h"

enum {
    RECORDS_BETWEEN_REPORTS = 1024,
    MOST_CALLS_IN_NS = 4, // a call takes a processor's cycle at least
};

static void add_waiting(struct thread_merge *work, uint32_t path, int64_t ticks)
{
    if (work->has_cpu && work->timing == TIMING_CYCLES && ticks > 0)
        profile_add_value(work->profile, METRIC_WAIT, merge_tally(work, path),
                          merge_weight(work, ticks));
}

// A thunk that passes a call on has counted and timed it already, as a call of the same function.
static bool add_relayed(struct thread_merge *work, uint32_t index)
{
    struct trace_record *records = work->source->records.items, *record = &records[index];

    if (!id_is_record(record->parent) ||
        !resolver_is_relayed(work->merger->resolver, record, &records[record->parent - 1]))
        return false;
    record->flags |= RECORD_RELAYED;
    work->paths[index] =
        work->paths[(record->context == index + 1 ? record->parent : record->context) - 1];
    merge_add_values(work, work->paths[index],
                     &(struct trace_counters){.self = record->counters.self});
    add_waiting(work, work->paths[index], thread_waiting(work->source, index));
    return true;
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
        .has_time_off_path = work->has_dropped || record->flags & TRACE_RECORD_SHORTENED,
    };

    if (record->context == index + 1)
        edge.callee = merge_enter_path(
            work, (struct path){edge.caller, resolver_callee(resolver, record), edge.site});
    else
        edge.callee = work->paths[record->context - 1];
    work->paths[index] = edge.callee;

    struct function *callee =
        &work->profile->functions.items[work->profile->paths.items[edge.callee].function];

    callee->is_throttled |= (record->flags & TRACE_RECORD_THROTTLED) != 0;
    callee->jumps_out |= work->timing == TIMING_CYCLES && record->flags & TRACE_RECORD_JUMPS_OUT;
    if (record->flags & TRACE_RECORD_TAIL && edge.caller != NONE) {
        uint32_t function = work->profile->paths.items[edge.caller].function;

        work->profile->functions.items[function].makes_tail_calls = true;
    }
    merge_add_values(work, edge.callee, &record->counters);
    add_waiting(work, edge.callee, thread_waiting(work->source, index));
    if (record->flags & TRACE_RECORD_PAUSED) { // parts of calls, which are no call's duration
        edge.hides_open_calls = true;
        merge_add_edge(work, edge,
                       &(struct trace_counters){.calls = record->counters.calls, .min = 1});
    } else if (!(record->flags & TRACE_RECORD_STAND_IN)) {
        merge_add_edge(work, edge, &record->counters);
    }
}

static void add_calls(struct thread_merge *work)
{
    const struct image_thread *thread = work->source;

    for (uint32_t index = 0; index < thread->records.count; index++) {
        if (index % RECORDS_BETWEEN_REPORTS == RECORDS_BETWEEN_REPORTS - 1)
            progress_report("Merging call paths", index, thread->records.count);
        work->paths[index] = NONE;
        if (work->is_needed[index] && !(thread->records.items[index].flags & TRACE_RECORD_SAMPLE) &&
            !add_relayed(work, index))
            add_record(work, index);
    }
}

static void add_dropped(struct thread_merge *work)
{
    struct edge edge = {
        .caller = NONE, .callee = merge_enter_marker(work, "[dropped]"), .site = NONE};
    struct trace_counters counters = work->source->fields.dropped;

    counters.sum = counters.self; // durations are not known for all of them
    merge_add_values(work, edge.callee, &counters);
    add_waiting(work, edge.callee, work->source->fields.outside.sum);
    merge_add_edge(work, edge, &counters);
}

// The least that a tally's time can be. Waiting holds no overhead; and no call is free.
static int64_t least_time(const struct thread_merge *work, size_t tally)
{
    int64_t calls = profile_value(work->profile, METRIC_CALLS, tally);

    if (!work->has_cpu || work->timing != TIMING_CYCLES)
        return 0;
    return amount_sum(profile_value(work->profile, METRIC_WAIT, tally),
                      calls / MOST_CALLS_IN_NS + (calls != 0));
}

// Too much overhead taken from a call is time that belongs to its caller's total, so the caller
// pays for raising it, and totals stay as they were measured.
static void settle_deficits(struct thread_merge *work)
{
    struct profile *profile = work->profile;

    for (size_t tally = profile->tallies.count; tally-- > work->first_tally;) {
        int64_t deficit =
            amount_difference(least_time(work, tally), profile_value(profile, work->metric, tally));
        uint32_t parent = profile->paths.items[profile->tallies.items[tally].path].parent;

        if (deficit <= 0)
            continue;
        if (parent != NONE)
            profile_add_value(profile, work->metric, work->merger->latest_tallies.items[parent],
                              -deficit);
        profile_add_value(profile, work->metric, tally, deficit);
        // A sum that has saturated does not come back by adding.
        profile->values[work->metric].items[tally] = least_time(work, tally);
    }
}

// What is not waiting is CPU time.
static void add_cpu_times(struct thread_merge *work)
{
    struct profile *profile = work->profile;

    for (size_t tally = work->first_tally; tally < profile->tallies.count; tally++)
        profile_add_value(profile, METRIC_CPU, tally,
                          amount_difference(profile_value(profile, METRIC_TIME, tally),
                                            profile_value(profile, METRIC_WAIT, tally)));
}

static bool has_shortened_paths(const struct image_thread *thread)
{
    array_each(record, &thread->records) {
        if (record->flags & (TRACE_RECORD_SHORTENED | TRACE_RECORD_STAND_IN))
            return true;
    }
    return false;
}

// Pausing, and a span's start, leave records for calls that were neither counted nor timed.
static void find_needed_records(struct thread_merge *work)
{
    const struct image_thread *source = work->source;
    bool keeps_calls =
        (!work->was_paused && !work->profile->lacks_extremes) || work->merger->keeps_every_record;

    array_each(row, &source->rows) {
        if (id_is_record(row->fields.record))
            work->is_needed[row->fields.record - 1] = true;
    }
    for (size_t index = source->records.count; index-- > 0;) {
        const struct trace_record *record = &source->records.items[index];

        work->is_needed[index] |=
            record->counters.calls != 0 || record->flags & TRACE_RECORD_THROTTLED ||
            merge_weight(work, record->counters.self) != 0 ||
            (work->timing == TIMING_LIGHT && thread_waiting(source, index) > 0) ||
            (keeps_calls && !(record->flags & TRACE_RECORD_SAMPLE));
        if (!work->is_needed[index])
            continue;
        work->is_needed[record->context - 1] = true;
        if (id_is_record(record->parent))
            work->is_needed[record->parent - 1] = true;
        if (record->flags & TRACE_RECORD_GRAFT && record->callee - 1 < index)
            work->is_needed[record->callee - 1] = true;
    }
}

static void repair(struct thread_merge *work)
{
    struct image_thread *source = work->source;
    const struct trace_thread *fields = &source->fields;

    // Without a clock, a thread cannot tell whether its process's pauses fell within its life.
    work->was_paused = fields->paused != 0 || fields->flags & TRACE_THREAD_PAUSED ||
                       (work->timing != TIMING_CYCLES && work->merger->resolver->image->pause != 0);
    work->has_dropped = fields->dropped.calls != 0 || fields->dropped.self > 0;
    work->hides_open_calls = thread_is_open(source) && fields->current != TRACE_ID_OUTSIDE &&
                             (work->has_dropped || has_shortened_paths(source));
    if (work->timing == TIMING_LIGHT) // no record names another as its caller
        return;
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
                      : header->timing == TRACE_TIMING_LIGHT   ? TIMING_LIGHT
                                                               : TIMING_NONE;
    process->is_filtered = header->flags & TRACE_PROCESS_FILTERED;
    process->probes = (header->probes & TRACE_PROBE_HEAP ? PROBE_HEAP : 0) |
                      (header->probes & TRACE_PROBE_LEAKS ? PROBE_LEAKS : 0) |
                      (header->probes & TRACE_PROBE_LOCKS ? PROBE_LOCKS : 0) |
                      (header->probes & TRACE_PROBE_THROWS ? PROBE_THROWS : 0) |
                      (header->probes & TRACE_PROBE_CPU ? PROBE_CPU : 0);
    if (process->timing == TIMING_LIGHT)
        process->probes = PROBE_CPU;
    if (timing_is_sampled(process->timing))
        process->sample_hz = header->sample_hz;
    if (timing_is_sampled(process->timing) && header->event[0] != '\0')
        process->event = intern_bytes(&profile->strings, header->event, sizeof header->event);
    if (process->event)
        process->probes &= ~(uint32_t)PROBE_CPU;
}

void merger_add_thread(struct merger *merger, struct image_thread *thread, uint32_t process)
{
    struct profile *profile = merger->resolver->profile;
    struct thread_merge work = {
        .merger = merger,
        .profile = profile,
        .header = &merger->resolver->image->file.header,
        .source = thread,
        .timing = profile->processes.items[process].timing,
        .metric = process_sampled_metric(&profile->processes.items[process]),
        .has_cpu = profile->processes.items[process].probes & PROBE_CPU,
        .first_tally = profile->tallies.count,
        .first_edge = profile->edges.count,
        .hook_places = memory_allocate(thread->records.count, sizeof *work.hook_places),
        .paths = memory_allocate(thread->records.count, sizeof *work.paths),
        .is_needed = memory_allocate(thread->records.count, sizeof *work.is_needed),
    };

    repair(&work);
    if (work.timing == TIMING_LIGHT && work.metric == METRIC_EVENTS)
        merge_weigh_by_event(thread, profile->processes.items[process].event);
    find_needed_records(&work);
    merge_describe_thread(&work, process);
    merge_take_event_rows(&work);
    map_reserve(&profile->path_index, thread->records.count);
    if (work.timing == TIMING_LIGHT) {
        merge_stacks(&work);
        merge_pairs(&work);
    } else {
        add_calls(&work);
        merge_samples(&work);
    }
    merge_finish_events(&work);
    merge_probe_rows(&work);
    if (work.has_dropped)
        add_dropped(&work);
    settle_deficits(&work);
    if (work.has_cpu)
        add_cpu_times(&work);
    free(work.hook_places);
    free(work.is_needed);
    thread->merged = work.thread;
    thread->paths = work.paths;
}

void merger_forget_tallies(struct merger *merger)
{
    merger->latest_tallies.count = 0;
}

void merger_free(struct merger *merger)
{
    map_free(&merger->standings);
    map_free(&merger->group_index);
    array_free(&merger->groups);
    array_free(&merger->latest_tallies);
}
