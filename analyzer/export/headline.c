#include "analyzer/export/headline.h"

#include "analyzer/diff/recording.h"
#include "analyzer/export/light.h"
#include "analyzer/views/summary.h"
#include "analyzer/views/waits.h"

#define add_fact(headline, ...)                                                                    \
    array_append(&(headline)->facts, arena_format(&(headline)->arena, __VA_ARGS__))

bool total_calls_is_low(const struct profile *profile)
{
    return first_throttled(profile) || profile->lacks_some_calls ||
           summarize(profile).partial_calls > 0;
}

// Goes before the number of calls.
static const char *calls_qualifier(const struct profile *profile)
{
    return total_calls_is_low(profile) ? "at least " : "";
}

// Goes after the metric's sum.
static const char *total_phrase(const struct profile *profile, uint32_t metric)
{
    if (!metric_is_time(metric))
        return profile_metric_label(profile, metric);
    if (!profile_has_timing(profile, TIMING_CYCLES) &&
        (metric == METRIC_CPU || !profile_is_light(profile)))
        return "of sampled CPU time";
    return metric == METRIC_CPU    ? "of CPU in functions"
           : metric == METRIC_WAIT ? "of waiting in functions"
                                   : "in functions";
}

static void add_total(struct headline *headline, const struct profile *profile, uint32_t metric)
{
    int64_t total = sum_of_metric(profile, metric);

    add_fact(headline, "%s%s %s", metric == METRIC_CALLS ? calls_qualifier(profile) : "",
             readable_value(profile, metric, total).text, total_phrase(profile, metric));
}

static void add_overhead(struct headline *headline, const struct profile *profile,
                         const struct summary *summary, bool shows_whole_cpu)
{
    char *command =
        shows_whole_cpu && times_are_rough(summary) ? light_mode_command(profile, NULL) : NULL;

    if (summary->overhead_ns > 0)
        add_fact(headline, "%s of overhead removed", readable_duration(summary->overhead_ns).text);
    if (command)
        add_fact(headline, "times are rough: try %s", command);
    free(command);
}

struct headline headline_of_profile(const struct profile *profile, uint32_t metric,
                                    const char *filters)
{
    struct summary summary = summarize(profile);
    struct headline headline = {.title = summary.command,
                                .warnings = profile->warnings.items,
                                .warning_count = profile->warnings.count,
                                .complete = profile->complete};
    int64_t threads = profile->threads.count, processes = summary.processes;

    add_total(&headline, profile, metric);
    if (metric_holds_cpu(metric) && profile_has_metric(profile, METRIC_WAIT) &&
        waiting_is_notable(summary.total_wait_ns, summary.total_cpu_ns))
        add_fact(&headline, "%s of %s", readable_duration(summary.total_wait_ns).text,
                 metric == METRIC_TIME ? "it waiting" : "waiting");
    if (profile_lacks_hooks(profile))
        add_fact(&headline, "no hooks: cprof-cc would add counts of calls");
    else if (metric != METRIC_CALLS)
        add_fact(&headline, "%s%s %s", calls_qualifier(profile), readable_count(summary.calls).text,
                 plural(summary.calls, "call", "calls"));
    add_fact(&headline, "%s %s", readable_count(threads).text,
             plural(threads, "thread", "threads"));
    if (processes > 1)
        add_fact(&headline, "%s processes", readable_count(processes).text);
    add_fact(&headline, "%s wall", readable_duration(summary.wall_ns).text);
    if (profile_is_light(profile))
        add_fact(&headline, "%s%s samples", profile_lacks_hooks(profile) ? "" : "light mode, ",
                 readable_count(summarize_sampling(
                                    profile, metric_is_event(metric)
                                                 ? metric
                                                 : process_sampled_metric(profile->processes.items))
                                    .samples)
                     .text);
    add_overhead(&headline, profile, &summary, metric_holds_cpu(metric) && !filters);
    if (profile->span)
        add_fact(&headline, "%s", profile->span);
    if (summary.was_paused)
        add_fact(&headline, "paused for part of the run");
    if (filters)
        add_fact(&headline, "filtered by %s", filters);
    return headline;
}

const char *const verdict_phrases[] = {
    [VERDICT_SAME] = "",
    [VERDICT_NOISE] = "within the noise",
    [VERDICT_UNKNOWN] = "may be noise",
    [VERDICT_SIGNIFICANT] = "a real change",
};

static void add_change(struct headline *headline, const struct comparison *comparison,
                       uint32_t metric, const struct change *change)
{
    const char *phrase = verdict_phrases[change->verdict];

    add_fact(headline, "%s %s to %s (%s%s%s)",
             profile_metric_label(comparison->profiles[SIDE_NEW], metric),
             readable_mean(comparison, metric, change->values[SIDE_OLD]).text,
             readable_mean(comparison, metric, change->values[SIDE_NEW]).text,
             readable_ratio(change).text, *phrase ? ", " : "", phrase);
}

struct headline headline_of_comparison(const struct comparison *comparison, const char *filters)
{
    struct headline headline = {.warnings = comparison->warnings.items,
                                .warning_count = comparison->warnings.count,
                                .complete = comparison->profiles[SIDE_OLD]->complete &&
                                            comparison->profiles[SIDE_NEW]->complete};

    headline.title = arena_format(&headline.arena, "From %s to %s", comparison->labels[SIDE_OLD],
                                  comparison->labels[SIDE_NEW]);
    if (comparison->metric != METRIC_CALLS)
        add_change(&headline, comparison, comparison->metric, &comparison->stacks.items[0].total);
    if (!comparison->lacks_hooks)
        add_change(&headline, comparison, METRIC_CALLS, &comparison->calls);
    if (comparison->knows_noise)
        add_fact(&headline, "means of %zu and %zu runs", comparison->run_counts[SIDE_OLD],
                 comparison->run_counts[SIDE_NEW]);
    else
        add_fact(&headline, "one run a side");
    if (filters)
        add_fact(&headline, "filtered by %s", filters);
    return headline;
}

void headline_free(struct headline *headline)
{
    array_free(&headline->facts);
    arena_free(&headline->arena);
}
