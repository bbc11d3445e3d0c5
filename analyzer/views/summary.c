#include "analyzer/views/summary.h"

#include "analyzer/base/amount.h"

int64_t sum_of_metric(const struct profile *profile, uint32_t metric)
{
    int64_t sum = 0;

    array_each(value, &profile->values[metric])
        amount_add(&sum, *value);
    return sum;
}

int64_t self_of_marker(const struct profile *profile, const char *name, uint32_t metric)
{
    int64_t sum = 0;

    for (size_t tally = 0; tally < profile->values[metric].count; tally++) {
        uint32_t function = profile->paths.items[profile->tallies.items[tally].path].function;

        if (function_is_marker(&profile->functions.items[function], name))
            amount_add(&sum, profile->values[metric].items[tally]);
    }
    return sum;
}

int64_t sum_on_stacks(const struct profile *profile, uint32_t metric)
{
    int64_t sum = sum_of_metric(profile, metric);

    return sum - self_of_marker(profile, UNSEEN_MARKER, metric) -
           self_of_marker(profile, WAITING_MARKER, metric);
}

uint32_t nonempty_default_metric(const struct profile *profile)
{
    uint32_t metric = profile_default_metric(profile);

    if (metric == METRIC_CPU && sum_on_stacks(profile, metric) == 0)
        metric = METRIC_TIME;
    if (sum_on_stacks(profile, metric) > 0)
        return metric;
    if (!profile_lacks_hooks(profile) || profile_probed_metrics(profile).count == 0)
        return METRIC_CALLS;

    // A wait that never ends has no time.
    static const char *const probed[] = {"alloc_bytes", "alloc_count",       "lock_wait_ns",
                                         "lock_waits",  "condition_wait_ns", "condition_waits",
                                         "throws"};

    for (size_t index = 0; index < COUNT_OF(probed); index++) {
        if (sum_of_metric(profile, profile_metric(profile, probed[index])) > 0)
            return profile_metric(profile, probed[index]);
    }
    return metric;
}

struct lifetime {
    int64_t start, end, paused;
    int64_t recorded; // up to `end`, by this process and those that ended before it
};

static int64_t end_of(const struct process *process)
{
    return amount_sum(process->start_unix_ns, process->wall_ns);
}

static int64_t running_ns(const struct profile *profile)
{
    int64_t sum = 0, covered_until = 0;

    array_each(process, &profile->processes) {
        int64_t start = amount_max(process->start_unix_ns, covered_until);

        covered_until = amount_max(start, end_of(process));
        amount_add(&sum, covered_until - start);
    }
    return sum;
}

static int compare_ends(const void *left, const void *right)
{
    return COMPARE(((const struct lifetime *)left)->end, ((const struct lifetime *)right)->end);
}

// What the process is sure to have recorded after a moment, wherever its pauses fell.
static int64_t recorded_after(const struct lifetime *life, int64_t moment)
{
    return amount_max(life->end - amount_max(life->start, moment) - life->paused, 0);
}

// The best chain of processes, of which each counts from the end of the one before.
static int64_t unpaused_ns(const struct profile *profile)
{
    ARRAY(struct lifetime) lives = {0};

    array_each(process, &profile->processes)
        array_append(&lives, (struct lifetime){process->start_unix_ns, end_of(process),
                                               process->paused_ns, 0});
    array_sort(&lives, compare_ends);
    array_each(life, &lives) {
        life->recorded = recorded_after(life, 0);
        for (size_t index = life - lives.items; index-- > 0;) {
            const struct lifetime *before = &lives.items[index];

            life->recorded = amount_max(
                life->recorded, amount_sum(before->recorded, recorded_after(life, before->end)));
            if (before->end <= life->start)
                break;
        }
    }

    int64_t recorded = array_last(&lives).recorded;

    array_free(&lives);
    return recorded;
}

// The time in which at least one process ran and was not paused. A profile has the length of a
// process's pauses but not their moments, so processes that overlap are taken to pause together.
// With no pause the two agree, and the first stays fast however many ranks overlap.
static int64_t recorded_wall_ns(const struct profile *profile)
{
    array_each(process, &profile->processes) {
        if (process->paused_ns > 0)
            return unpaused_ns(profile);
    }
    return running_ns(profile);
}

static void add_thread(struct summary *summary, const struct thread *thread,
                       const struct process *process)
{
    int64_t paused_cpu_ns = thread->paused_cpu_ns;

    if (paused_cpu_ns == 0 && timing_is_sampled(process->timing))
        paused_cpu_ns = thread->paused_ns;
    summary->was_paused |= thread->was_paused;
    summary->cpu_includes_pauses |=
        thread->was_paused && paused_cpu_ns == 0 && !(process->probes & PROBE_CPU);
    amount_add(&summary->cpu_ns, amount_max(thread->cpu_ns - paused_cpu_ns, 0));
    amount_add(&summary->recorded_calls, thread->filtered_calls);
    amount_add(&summary->overhead_ns, thread->overhead_ns);
    amount_add(&summary->outside_cpu_ns, thread->outside_cpu_ns);
    amount_add(&summary->preempted_ns, thread->preempted_ns);
}

static int64_t partial_calls(const struct profile *profile)
{
    int64_t sum = 0;

    if (profile->pairs == NONE)
        return 0;
    array_each(edge, &profile->edges) {
        if (profile->functions.items[profile->paths.items[edge->callee].function].is_uncounted)
            amount_add(&sum, edge->calls);
    }
    return sum;
}

struct summary summarize(const struct profile *profile)
{
    const struct process *first = profile_leading_process(profile);
    struct summary summary = {.command = profile->processes.items[0].command,
                              .clock = first->clock,
                              .timing = timing_names[first->timing],
                              .total_events = sum_of_metric(profile, METRIC_EVENTS),
                              .total_ns = sum_of_metric(profile, METRIC_TIME),
                              .total_cpu_ns = sum_of_metric(profile, METRIC_CPU),
                              .total_wait_ns = sum_of_metric(profile, METRIC_WAIT),
                              .wall_ns = recorded_wall_ns(profile),
                              .calls = sum_of_metric(profile, METRIC_CALLS),
                              .partial_calls = partial_calls(profile)};

    summary.recorded_calls = summary.calls;
    array_each(process, &profile->processes) {
        amount_add(&summary.dropped_calls, process->dropped_calls);
        summary.paused_ns = amount_max(summary.paused_ns, process->paused_ns);
        summary.was_paused |= process->paused_ns > 0;
        summary.processes += 1 + (int64_t)process->others;
        if (process->lacks_hooks != first->lacks_hooks)
            continue;
        if (process->clock != first->clock)
            summary.clock = "mixed";
        if (process->timing != first->timing)
            summary.timing = "mixed";
        if (process->event)
            summary.event = process->event;
    }
    array_each(thread, &profile->threads)
        add_thread(&summary, thread, &profile->processes.items[thread->process]);
    if (summary.cpu_ns == 0) // no thread's CPU clock has been read yet
        summary.cpu_ns = summary.total_cpu_ns;
    return summary;
}

struct amounts *total_by_thread(const struct profile *profile)
{
    struct amounts *totals = memory_allocate(profile->threads.count, sizeof *totals);

    for (uint32_t metric = 0; metric < profile->metrics.count; metric++) {
        for (size_t tally = 0; tally < profile->values[metric].count; tally++)
            amount_add(&totals[profile->tallies.items[tally].thread].values[metric],
                       profile->values[metric].items[tally]);
    }
    for (size_t index = 0; index < profile->threads.count; index++) {
        if (profile->threads.items[index].pool != NONE)
            totals[index] = (struct amounts){0};
    }
    array_each(subtotal, &profile->subtotals)
        amount_add(&totals[subtotal->thread].values[subtotal->metric], subtotal->value);
    return totals;
}

static void add_sampled_thread(struct sampling_summary *summary, const struct thread *thread,
                               const struct process *process)
{
    summary->threads++;
    amount_add(&summary->samples, thread->samples);
    amount_add(&summary->overhead, process->event ? thread->overhead_events : thread->overhead_ns);
    amount_add(&summary->unseen_ns, thread->unseen_ns);
    summary->by_perf |= thread->sampler == SAMPLER_PERF;
    summary->by_timer |= thread->sampler == SAMPLER_TIMER;
    summary->misses_kernel |= thread->misses_kernel;
    if (thread->samples == 0)
        return; // a launcher without hooks, say, which has the default rate and no sampler
    summary->greatest_hz = amount_max(summary->greatest_hz, process->sample_hz);
    if (summary->least_hz == 0 || process->sample_hz < summary->least_hz)
        summary->least_hz = process->sample_hz;
}

static struct sampling_summary summarize_event(const struct profile *profile, uint32_t metric)
{
    struct sampling_summary summary = {.by_perf = true};
    double weight = 0;

    array_each(totals, &profile->event_totals) {
        if (totals->metric != metric)
            continue;
        summary.threads = profile->threads.count;
        amount_add(&summary.samples, totals->samples);
        amount_add(&summary.overhead, totals->overhead);
        summary.misses_kernel |= totals->misses_kernel;
        weight += (double)totals->weight;
    }
    summary.mean_weight = summary.samples ? weight / (double)summary.samples : 0;
    return summary;
}

struct sampling_summary summarize_sampling(const struct profile *profile, uint32_t metric)
{
    struct sampling_summary summary = {0};
    double weight = 0;

    if (event_of_metric(metric))
        return summarize_event(profile, metric);
    for (size_t index = 0; index < profile->threads.count; index++) {
        const struct thread *thread = &profile->threads.items[index];
        const struct process *process = &profile->processes.items[thread->process];

        if (!timing_is_sampled(process->timing) || process_sampled_metric(process) != metric)
            continue;
        add_sampled_thread(&summary, thread, process);
        weight += (double)thread->sampled_weight;
    }
    summary.mean_weight = summary.samples ? weight / (double)summary.samples : 0;
    return summary;
}

int64_t *path_selves(const struct profile *profile, uint32_t metric)
{
    int64_t *values = memory_allocate(profile->paths.count, sizeof *values);

    for (size_t tally = 0; tally < profile->values[metric].count; tally++)
        amount_add(&values[profile->tallies.items[tally].path],
                   profile->values[metric].items[tally]);
    return values;
}

int64_t *path_totals(const struct profile *profile, uint32_t metric)
{
    int64_t *values = path_selves(profile, metric);

    for (size_t path = profile->paths.count; path-- > 0;) {
        if (profile->paths.items[path].parent != NONE)
            amount_add(&values[profile->paths.items[path].parent], values[path]);
    }
    return values;
}
