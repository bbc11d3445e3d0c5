#include "analyzer/transform/consistency_checks.h"

// Less than this is to be expected: a thread's last sample comes before its end.
enum { LEAST_UNSEEN_NS = 20000000, LEAST_UNSEEN_PERCENT = 10 };

// Light mode shows that time as a row, and warns only of much more.
enum { LEAST_LIGHT_NS = 200000000, LEAST_LIGHT_PERCENT = 25 };
// A program that is wholly hooked has a few milliseconds outside, as it starts and ends.
enum { LEAST_OUTSIDE_NS = 20000000, LEAST_OUTSIDE_PERCENT = 5 };
// With more than this share of an event on no stack of its own, a report says so.
enum { UNPLACED_ONE_IN = 10 };
enum { FEWEST_PERIODS = 4, USUAL_TICK_HZ = 250 };

static const char *measure_of(const struct process *process)
{
    if (process->event)
        return process->event;
    if (process->timing == TIMING_LIGHT)
        return "sampled stacks, in light mode";
    if (process->timing == TIMING_SAMPLES)
        return "sampled CPU time";
    return process->timing == TIMING_CYCLES ? "elapsed time" : "calls alone";
}

static const char *outcome_of(const struct profile *profile, const struct process *one,
                              const struct process *other)
{
    if (!process_has_time(one) || !process_has_time(other))
        return "Calls are of all processes; other figures are of those that have them.";
    if (profile_has_metric(profile, METRIC_WAIT))
        return "Their times are added up here, but no stack's calls or call's duration is shown.";
    return profile_has_metric(profile, METRIC_CPU)
               ? "Their CPU times are added up here, but samples do not show waiting."
               : "They are added up here, although only elapsed time includes waiting.";
}

static void warn_of_pair(struct profile *profile, const struct process *one,
                         const struct process *other)
{
    profile_warn(profile, "%s measured %s, but %s measured %s. %s Use --process to see one kind.",
                 one->trace, measure_of(one), other->trace, measure_of(other),
                 outcome_of(profile, one, other));
}

static void warn_of_lost_cpu(struct profile *profile)
{
    const struct process *with = NULL, *without = NULL;

    array_each(process, &profile->processes) {
        if (process_has_time(process))
            *(process->probes & PROBE_CPU ? &with : &without) = process;
    }
    if (with && without)
        profile_warn(profile,
                     "%s tells CPU time from waiting, but %s does not, so only their time is "
                     "reported. Leave out the older one, or record it again.",
                     with->trace, without->trace);
}

bool profile_check_alike(struct profile *profile, struct error *error)
{
    // The first process of each timing, then the first with an event.
    const struct process *firsts[TIMING_COUNT + 1] = {0};
    bool lacks_hooks = profile_lacks_hooks(profile);

    array_each(process, &profile->processes) {
        const struct process **first = &firsts[process->event ? TIMING_COUNT : process->timing];

        // Whichever sampler saw a process without hooks, its CPU time means the same.
        if (process->lacks_hooks && (!lacks_hooks || process_has_time(process)))
            continue;
        if (*first && (*first)->event != process->event)
            return error_set(error,
                             "%s sampled %s and %s sampled %s, which cannot be added up. Name "
                             "one of them, or choose with --process.",
                             (*first)->trace, (*first)->event, process->trace, process->event);
        *first = *first ? *first : process;
    }
    for (size_t one = 0; one < COUNT_OF(firsts); one++) {
        for (size_t other = one + 1; firsts[one] && other < COUNT_OF(firsts); other++) {
            if (firsts[other])
                warn_of_pair(profile, firsts[one], firsts[other]);
        }
    }
    warn_of_lost_cpu(profile);
    return true;
}

// Every thread's first sample falls at about the same point of its life.
static bool is_too_short(const struct process *process, const struct thread *thread)
{
    int64_t hz = thread->sampler == SAMPLER_TIMER ? USUAL_TICK_HZ : process->sample_hz;

    return hz != 0 && thread->cpu_ns < FEWEST_PERIODS * (INT64_C(1000000000) / hz);
}

static void check_light_samples(struct profile *profile)
{
    int64_t cpu_ns = 0, unseen_ns = 0, short_ns = 0, in_kernel_ns = 0;

    array_each(thread, &profile->threads) {
        const struct process *process = &profile->processes.items[thread->process];

        if (process->timing != TIMING_LIGHT || process->event)
            continue;
        amount_add(&cpu_ns, thread->cpu_ns);
        amount_add(&unseen_ns, thread->unseen_ns);
        amount_add(&in_kernel_ns, thread->misses_kernel ? thread->unseen_ns : 0);
        amount_add(&short_ns, is_too_short(process, thread) ? thread->cpu_ns : 0);
    }
    if (short_ns >= LEAST_LIGHT_NS && short_ns >= cpu_ns / 100 * LEAST_LIGHT_PERCENT)
        profile_warn(
            profile,
            "%s of the CPU time is in threads or processes that ran for only a few samples "
            "each, so some of their functions get too much and others too little. Raise "
            "--hz with perf events, or %stime every call with CPROF_TIME=cycles.",
            readable_share(short_ns, cpu_ns).text,
            profile_lacks_hooks(profile) ? "build with cprof-cc and " : "");
    else if (unseen_ns >= LEAST_LIGHT_NS && unseen_ns >= cpu_ns / 100 * LEAST_LIGHT_PERCENT)
        profile_warn(profile,
                     "No sample saw %s (%s) of the CPU time, and the functions lack it: %s",
                     readable_duration(unseen_ns).text, readable_share(unseen_ns, cpu_ns).text,
                     in_kernel_ns > unseen_ns / 2
                         ? "this user may not sample the kernel. To see that time, record as root, "
                           "or with kernel.perf_event_paranoid at 1."
                         : "the sampler fell behind or ended, or threads had no timer or held its "
                           "signal back.");
}

// The runtime's filters put time outside the hooks on purpose.
static void check_time_outside_hooks(struct profile *profile)
{
    int64_t cpu_ns = 0, outside_ns = 0;
    bool has_calls = false;

    array_each(thread, &profile->threads) {
        amount_add(&cpu_ns, amount_difference(thread->cpu_ns, thread->paused_cpu_ns));
        cpu_ns = amount_difference(cpu_ns, thread->overhead_ns);
        if (!profile->processes.items[thread->process].is_filtered)
            amount_add(&outside_ns, thread->outside_cpu_ns);
        has_calls |= thread->filtered_calls > 0;
    }
    array_each(edge, &profile->edges)
        has_calls |= edge->calls > 0;
    cpu_ns = amount_max(cpu_ns, outside_ns);
    if (has_calls && outside_ns >= LEAST_OUTSIDE_NS &&
        outside_ns >= cpu_ns / 100 * LEAST_OUTSIDE_PERCENT)
        profile_warn(profile,
                     "%s of the CPU time (%s) ran outside the hooks, and is in no function here: "
                     "the shares are of the rest. To see all of it, record with cprof run %s.",
                     readable_share(outside_ns, cpu_ns).text, readable_duration(outside_ns).text,
                     profile_probed_metrics(profile).count > 0 ? "--time samples" : "--light");
}

static void check_events(struct profile *profile)
{
    struct amounts weights = {0}, unplaced = {0}, stackless = {0};

    array_each(totals, &profile->event_totals) {
        amount_add(&weights.values[totals->metric], totals->weight);
        amount_add(&unplaced.values[totals->metric], totals->unplaced);
        amount_add(&stackless.values[totals->metric], totals->stackless);
    }
    for (uint32_t event = 1; event < TRACE_EVENT_LIMIT; event++) {
        uint32_t metric = metric_of_event(event);
        int64_t all = weights.values[metric], least = all / UNPLACED_ONE_IN;

        if (unplaced.values[metric] > least)
            profile_warn(profile,
                         "%s of the %s came faster than their stacks could be read, and got those "
                         "of like ones before them. The sum is exact; the callers are estimates.",
                         readable_share(unplaced.values[metric], all).text,
                         known_metric_label(metric));
        if (stackless.values[metric] > least && event == TRACE_EVENT_CONTEXT_SWITCHES)
            profile_warn(profile,
                         "%s of the context switches have no stack, and are under " UNSEEN_MARKER
                         ". The kernel gives an ordinary user none: run as root, set "
                         "kernel.perf_event_paranoid to 1, or build with cprof-cc and leave out "
                         "--light.",
                         readable_share(stackless.values[metric], all).text);
    }
}

void profile_check_unseen_time(struct profile *profile)
{
    int64_t cpu_ns = 0, unseen_ns = 0, in_kernel_ns = 0, unsampled_ns = 0;

    check_light_samples(profile);
    check_time_outside_hooks(profile);
    check_events(profile);
    array_each(thread, &profile->threads) {
        const struct process *process = &profile->processes.items[thread->process];

        if (process->timing != TIMING_SAMPLES || process->event)
            continue;
        amount_add(&cpu_ns, thread->cpu_ns);
        amount_add(&unseen_ns, thread->unseen_ns);
        amount_add(&in_kernel_ns, thread->misses_kernel ? thread->unseen_ns : 0);
        amount_add(&unsampled_ns, thread->sampler == SAMPLER_NONE ? thread->unseen_ns : 0);
    }
    if (unseen_ns < LEAST_UNSEEN_NS || unseen_ns < cpu_ns / 100 * LEAST_UNSEEN_PERCENT)
        return;
    profile_warn(profile,
                 "No sample saw %s (%s) of the CPU time: %s. CPROF_TIME=cycles times it all.",
                 readable_duration(unseen_ns).text, readable_share(unseen_ns, cpu_ns).text,
                 unsampled_ns > unseen_ns / 2 ? "some threads could not be sampled"
                 : in_kernel_ns > unseen_ns / 2
                     ? "time in the kernel was not sampled (see kernel.perf_event_paranoid)"
                     : "threads may have ended between samples, blocked the sampling signal, or "
                       "been far from a hook when the process ended");
}
