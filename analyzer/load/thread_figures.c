#include "analyzer/load/thread_figures.h"

// However steady calibration is, it cannot show how much of a program's own work runs while the
// clock is read. So all that is removed is in doubt: half from the callee, half from the caller.
#define LEAST_DOUBT_OF_COST 0.5
#define COST_UNITS_PER_TICK 256.0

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

// The time outside the hooks, less the waiting that no call had.
static int64_t outside_cpu_ns(const struct thread_merge *work, const struct thread *thread)
{
    const struct image_thread *source = work->source;
    int64_t in_calls = source->fields.outside.sum;

    if (!work->has_cpu || (source->fields.cpu_ns == 0 && source->group == 0))
        return 0;
    for (size_t index = 0; index < source->records.count; index++)
        amount_add(&in_calls, thread_waiting(source, index));

    int64_t waiting = amount_difference(thread->wall_ns - thread->paused_ns,
                                        amount_difference(thread->cpu_ns, thread->paused_cpu_ns));

    return amount_difference(thread->outside_ns,
                             amount_difference(waiting, ticks_to_ns(work->header, in_calls)));
}

static void describe_clocked(const struct thread_merge *work, struct thread *thread, int64_t wall)
{
    int64_t paused = amount_min(amount_of_unsigned(work->source->fields.paused), wall);
    int64_t kept = amount_max(recorded_self(work->source), 0);

    thread->outside_ns =
        ticks_to_ns(work->header, amount_max(work->source->fields.outside.self, 0));
    thread->paused_ns = ticks_to_ns(work->header, paused);
    thread->overhead_ns = ticks_to_ns(work->header, wall - paused - kept);
    thread->call_doubt_ns = call_doubt_ns(work);
    if (work->source->fields.segment.thread == TRACE_THREAD_OF_THE_REST)
        thread->outside_ns = thread->outside_cpu_ns = thread->cpu_ns;
    else
        thread->outside_cpu_ns = outside_cpu_ns(work, thread);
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
    thread->overhead_ns = overhead;
    thread->paused_ns = amount_of_unsigned(fields->paused);
    if (work->timing == TIMING_LIGHT) {
        thread->unseen_ns = work->source->unseen_ns;
        return;
    }
    thread->outside_ns = outside;
    thread->unseen_ns = thread->cpu_ns - amount_sum(thread->sampled_weight, thread->paused_ns);
}

// The holder comes first. Its own overhead is below 0 by what the others add to its records.
static void join_group(struct thread_merge *work, struct thread *thread)
{
    struct merger *merger = work->merger;
    uint32_t index =
        map_find_or_append(&merger->group_index, thread->process, work->source->group,
                           &merger->groups, (struct thread_group){.holder = work->thread});
    struct thread_group *group = &merger->groups.items[index];
    struct thread *holder = &work->profile->threads.items[group->holder];

    amount_add(&group->overhead_ns, thread->overhead_ns);
    amount_add(&group->unseen_ns, thread->unseen_ns);
    amount_add(&group->outside_ns, thread->outside_ns);
    amount_add(&group->outside_cpu_ns, thread->outside_cpu_ns);
    thread->overhead_ns = thread->unseen_ns = thread->outside_cpu_ns = 0;
    thread->holder = group->holder;
    holder->overhead_ns = amount_max(group->overhead_ns, 0);
    holder->unseen_ns = amount_max(group->unseen_ns, 0);
    holder->outside_cpu_ns = amount_clamp(group->outside_cpu_ns, 0, group->outside_ns);
    holder->group_size++;
}

void merge_describe_thread(struct thread_merge *work, uint32_t process)
{
    const struct trace_thread *fields = &work->source->fields;
    int64_t wall = amount_between(fields->start_ticks, fields->last_ticks);
    const struct image_name *given =
        image_find_name(work->merger->resolver->image, fields->given_name);
    struct thread thread = {
        .process = process,
        .pool = NONE,
        .holder = NONE,
        .tid = fields->tid,
        .name = given ? intern(&work->profile->strings, given->text)
                      : intern_bytes(&work->profile->strings, fields->name, sizeof fields->name),
        .wall_ns = ticks_to_ns(work->header, wall),
        .cpu_ns = amount_of_unsigned(fields->cpu_ns),
        .paused_cpu_ns = amount_of_unsigned(fields->paused_cpu_ns),
        .preempted_ns = ticks_to_ns(work->header, amount_of_unsigned(fields->preempted)),
        .was_paused = work->was_paused,
    };

    if (work->timing == TIMING_CYCLES)
        describe_clocked(work, &thread, wall);
    else if (timing_is_sampled(work->timing))
        describe_sampled(work, &thread);
    work->thread = array_append(&work->profile->threads, thread);

    struct thread *added = &array_last(&work->profile->threads);

    if (work->source->group != 0)
        join_group(work, added);
    else
        added->outside_cpu_ns = amount_clamp(added->outside_cpu_ns, 0, added->outside_ns);
    added->overhead_ns = amount_max(added->overhead_ns, 0);
    added->unseen_ns = amount_max(added->unseen_ns, 0);
}
