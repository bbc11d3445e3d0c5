#include "analyzer/load/thread_merge.h"

uint32_t merge_tally(struct thread_merge *work, uint32_t path)
{
    struct merger *merger = work->merger;

    while (merger->latest_tallies.count <= path)
        array_append(&merger->latest_tallies, NONE);

    uint32_t *latest = &merger->latest_tallies.items[path];

    if (*latest == NONE || *latest < work->first_tally)
        *latest = array_append(&work->profile->tallies, (struct tally){work->thread, path});
    return *latest;
}

// A path gets its tally when the thread first meets it, so a parent's comes before its children's.
uint32_t merge_enter_path(struct thread_merge *work, struct path path)
{
    uint32_t index = profile_path(work->profile, path);

    merge_tally(work, index);
    return index;
}

uint32_t merge_enter_marker(struct thread_merge *work, const char *name)
{
    return merge_enter_path(
        work, (struct path){NONE, resolver_marker(work->merger->resolver, name), NONE});
}

int64_t merge_weight(const struct thread_merge *work, int64_t self)
{
    if (work->timing == TIMING_CYCLES)
        return ticks_to_ns(work->header, self);
    // Nothing is subtracted from samples, so only damage makes their weight negative.
    return timing_is_sampled(work->timing) ? amount_max(self, 0) : 0;
}

void merge_add_values(struct thread_merge *work, uint32_t path,
                      const struct trace_counters *counters)
{
    uint32_t tally = merge_tally(work, path);

    profile_add_value(work->profile, work->metric, tally, merge_weight(work, counters->self));
    profile_add_value(work->profile, METRIC_CALLS, tally, amount_of_unsigned(counters->calls));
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
    edge.hides_open_calls |= work->hides_open_calls;
    array_append(&work->profile->edges, edge);
}

uint32_t merge_caller_path(struct thread_merge *work, const struct trace_record *record)
{
    if (record->flags & TRACE_RECORD_STAND_IN) {
        uint32_t path = merge_enter_marker(work, "[shortened]");

        work->profile->shortened = work->profile->paths.items[path].function;
        return path;
    }
    if (record->parent == RECORD_LOST)
        return merge_enter_marker(work, "[damaged]");
    return record->parent == TRACE_ID_OUTSIDE ? NONE : work->paths[record->parent - 1];
}

uint32_t merge_enter_sampled_path(struct thread_merge *work, struct path path)
{
    size_t tallies = work->profile->tallies.count;
    uint32_t index = merge_enter_path(work, path);

    if (work->profile->tallies.count > tallies)
        merge_add_edge(work,
                       (struct edge){.caller = path.parent, .callee = index, .site = path.site},
                       &(struct trace_counters){.min = 1});
    return index;
}

void merge_add_hit(struct thread_merge *work, struct hit hit, int64_t self)
{
    hit.thread = work->thread;
    hit.metric = work->metric;
    hit.weight = merge_weight(work, amount_max(self, 0));
    merge_add_values(work, hit.path, &(struct trace_counters){.self = amount_max(self, 0)});
    if (hit.weight > 0 && hit.site != NONE)
        array_append(&work->profile->hits, hit);
}

void merge_add_overhead(struct thread_merge *work, int64_t self)
{
    struct thread *thread = &work->profile->threads.items[work->thread];

    amount_add(work->metric == METRIC_EVENTS ? &thread->overhead_events : &thread->overhead_ns,
               merge_weight(work, amount_max(self, 0)));
}
