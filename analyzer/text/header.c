// The lines above every view: what ran, and how it was measured.
#include "analyzer/encode/layout.h"
#include "analyzer/export/light.h"
#include "analyzer/text/report.h"
#include "analyzer/views/ratios.h"

#include <math.h>

static const char *time_in_functions(struct report *report)
{
    const struct summary *summary = &report->summary;
    bool is_clocked = profile_has_timing(report->profile, TIMING_CYCLES);
    bool is_cpu = (is_clocked || report->is_light) && report->metric != METRIC_TIME &&
                  profile_has_metric(report->profile, METRIC_CPU);
    int64_t total_ns = is_cpu ? summary->total_cpu_ns : summary->total_ns;

    return report_format(report, "; %s%s %s (%s)",
                         total_ns > 0 ? readable_duration(total_ns).text : "too little to measure",
                         is_cpu && total_ns > 0 ? " of CPU" : "",
                         report_words(report, "in the functions below", "below"),
                         is_clocked ? report_format(report, "clock: %s", summary->clock)
                         : profile_lacks_hooks(report->profile) ? "sampled"
                         : report->is_light                     ? "light mode: sampled"
                                                                : "sampled CPU time");
}

static void write_time(struct report *report)
{
    const struct summary *summary = &report->summary;
    const char *measured = "";

    // Probes know of a thread, and of its CPU time, only from its first allocation or wait.
    if (profile_lacks_hooks(report->profile) && !summary->event &&
        !profile_has_metric(report->profile, METRIC_TIME)) {
        report_paragraph(report, "Time      ", "%s wall", readable_duration(summary->wall_ns).text);
        return;
    }
    if (profile_has_metric(report->profile, METRIC_TIME))
        measured = time_in_functions(report);
    else if (!summary->event)
        measured = "; calls were counted, not timed";
    report_paragraph(report, "Time      ", "%s wall, %s CPU%s%s",
                     readable_duration(summary->wall_ns).text,
                     readable_duration(summary->cpu_ns).text,
                     summary->cpu_includes_pauses ? " with the pauses" : "", measured);
}

static void write_events(struct report *report)
{
    const struct profile *profile = report->profile;
    struct metric_list distinct = profile_distinct_metrics(profile);
    struct ratios ratios = ratios_of(profile);
    struct amounts sums = {0};
    struct writer text = {0};

    for (uint32_t metric = 0; metric < profile->metrics.count; metric++)
        sums.values[metric] = metric_is_event(metric) ? sum_of_metric(profile, metric) : 0;
    array_each(metric, &distinct) {
        if (metric_is_event(*metric))
            write_format(&text, "%s%s %s", text.bytes.count ? ", " : "",
                         readable_count(sums.values[*metric]).text,
                         profile_metric_label(profile, *metric));
    }
    if (text.bytes.count > 0) {
        write_string(&text, report_words(report, " in the functions below", " below"));
        array_each(ratio, &ratios) {
            double value = ratio_value(ratio, sums.values);

            if (!isnan(value))
                write_format(&text, "; %s %s", readable_ratio_value(ratio, value).text,
                             ratio->phrase);
        }
        report_paragraph(report, "Events    ", "%s", writer_text(&text));
    }
    writer_finish(&text);
}

static void write_calls(struct report *report)
{
    const struct summary *summary = &report->summary;
    int64_t threads = report->profile->threads.count, processes = summary->processes;
    int64_t functions = 0, throttled = 0;

    array_each(function, &report->profile->functions) {
        functions += !function->is_marker && !function->is_uncounted;
        throttled += function->is_throttled;
    }
    report_paragraph(report, "Threads   ", "%s in %s %s", readable_count(threads).text,
                     readable_count(processes).text, plural(processes, "process", "processes"));
    if (profile_lacks_hooks(report->profile)) {
        report_paragraph(
            report, "Calls     ", "%s",
            report_words(report, UNCOUNTED_LEGEND,
                         "Not counted, as the program has no hooks; cprof-cc adds them"));
        return;
    }
    if (report->profile->lacks_some_calls) {
        report_paragraph(report, "Calls     ",
                         "At least %s: light mode counts pairs, so it cannot tell how many were on "
                         "the stacks that the filters keep",
                         readable_count(summary->calls).text);
        return;
    }
    report_paragraph(
        report, "Calls     ", "%s%s to %s %s%s%s", throttled ? "At least " : "",
        readable_count(summary->calls - summary->partial_calls).text,
        readable_count(functions).text, plural(functions, "function", "functions"),
        throttled ? report_format(report, ", %s of them throttled", readable_count(throttled).text)
                  : "",
        summary->partial_calls ? report_format(report, ", and at least %s into code without hooks",
                                               readable_count(summary->partial_calls).text)
                               : "");
}

// With fewer, the overhead is mostly that of starting and of new paths.
enum { FEWEST_CALLS_FOR_A_MEAN = 100000 };

// The overhead is the threads' whole, so it is divided by their calls before the analyzer's
// filters.
static void write_overhead(struct report *report)
{
    const struct summary *summary = &report->summary;
    int64_t calls = summary->recorded_calls;
    bool is_rough = !report->options->filters && times_are_rough(summary);
    const char *each = "";

    if (calls >= FEWEST_CALLS_FOR_A_MEAN && !profile_is_filtered(report->profile))
        each = report_format(report, ", %s a call",
                             readable_duration(summary->overhead_ns / calls).text);
    report_paragraph(
        report, "Overhead  ", "%s removed%s%s", readable_duration(summary->overhead_ns).text, each,
        is_rough ? report_words(report, "; that is more than remains, so times are rough",
                                "; more than remains, so times are rough")
                 : "");
}

// A share of n independent samples has a standard deviation of at most 0.5 / sqrt(n). A timer's
// are not independent in a loop that lasts as long as a tick: they all fall at one point of it.
static const char *sampling_doubt(struct report *report, uint32_t metric,
                                  const struct sampling_summary *sampling)
{
    int64_t weight = sum_of_metric(report->profile, metric);

    if (report->is_light && metric == METRIC_TIME)
        weight = sum_on_stacks(report->profile, METRIC_CPU);

    double samples = (double)weight / sampling->mean_weight;

    if (metric_is_event(metric) && sampling->mean_weight <= 1)
        return "Every event was sampled.";
    if (samples < 1)
        return "None is in the functions below.";
    return report_format(
        report, "%s %.1f points%s%s.",
        report_words(report, "Chance moves each share by under", "Shares may be off by"),
        98 / sqrt(samples), report_words(report, " (95% confidence)", ""),
        sampling->by_timer ? ", unless the work repeats in step with the kernel's tick" : "");
}

// A CPU timer fires only at the kernel's ticks, so its period may be this many times too long.
#define SLOW_RATE 1.5

static void write_sampling(struct report *report, uint32_t metric)
{
    struct sampling_summary sampling = summarize_sampling(report->profile, metric);
    const char *rate, *means = "perf events";

    if (sampling.threads == 0)
        return;
    if (sampling.samples == 0 && event_of_metric(metric)) // the line of events says so
        return;
    if (sampling.samples == 0) {
        report_paragraph(report, "Samples   ",
                         "None: the run was too short, or could not be sampled.");
        return;
    }
    if (metric_is_event(metric))
        rate = report_format(report, "of %s", profile_metric_label(report->profile, metric));
    else if (report->is_light && sampling.mean_weight * sampling.greatest_hz > SLOW_RATE * 1e9)
        rate = report_format(report, "at about %s Hz (%s asked for)",
                             readable_count(amount_round(1e9 / sampling.mean_weight)).text,
                             readable_count(sampling.greatest_hz).text);
    else
        rate = report_format(report, "at %s%s Hz",
                             sampling.least_hz < sampling.greatest_hz ? "up to " : "",
                             readable_count(sampling.greatest_hz).text);
    if (sampling.by_timer)
        means = sampling.by_perf ? "perf events and CPU timers" : "CPU timers";
    report_paragraph(
        report, "Samples   ", "%s %s, by %s%s%s. %s", readable_count(sampling.samples).text, rate,
        means, sampling.misses_kernel ? ", in user code only" : "",
        profile_lacks_hooks(report->profile)
            ? ""
            : report_format(report, "; %s in the hooks left out",
                            readable_value(report->profile, metric, sampling.overhead).text),
        sampling_doubt(report, metric, &sampling));
}

static void write_cut_stacks(struct report *report)
{
    double share = profile_rooted_share(report->profile);

    if (share >= 0 && share < 1)
        report_paragraph(report, "Stacks    ",
                         "%.1f%% reach their root; the rest are under " CUT_MARKER,
                         floor(1000 * share) / 10);
}

static int64_t sum_named(const struct profile *profile, const char *name)
{
    return sum_of_metric(profile, profile_metric(profile, name));
}

static const char *sum_text(struct report *report, const char *name)
{
    const struct profile *profile = report->profile;

    return report_format(
        report, "%s",
        readable_value(profile, profile_metric(profile, name), sum_named(profile, name)).text);
}

static void write_heap(struct report *report)
{
    const struct profile *profile = report->profile;
    const char *peak = "", *lost = "";

    if (profile_has_named_metric(profile, "peak_bytes"))
        peak = report_format(report, "%s at %s; ", sum_text(report, "peak_bytes"),
                             plural(profile->processes.count, "the peak", "the peaks, added up"));
    if (profile_has_named_metric(profile, "lost_bytes"))
        lost = report_format(report, ", %s of it lost", sum_text(report, "lost_bytes"));
    report_paragraph(report, "Heap      ", "%s in %s %s; %s%s %s%s",
                     sum_text(report, "alloc_bytes"), sum_text(report, "alloc_count"),
                     plural(sum_named(profile, "alloc_count"), "block", "blocks"), peak,
                     sum_text(report, "live_bytes"),
                     profile->lacks_extremes ? "more live where it grew" : "live at the end", lost);
}

static void write_probes(struct report *report)
{
    const struct profile *profile = report->profile;

    if (profile_has_named_metric(profile, "alloc_count"))
        write_heap(report);
    if (profile_has_named_metric(profile, "lock_waits"))
        report_paragraph(report, "Waits     ", "%s for locks (%s); %s on conditions (%s)",
                         sum_text(report, "lock_waits"), sum_text(report, "lock_wait_ns"),
                         sum_text(report, "condition_waits"),
                         sum_text(report, "condition_wait_ns"));
    if (sum_named(profile, "throws") > 0)
        report_paragraph(report, "Throws    ", "%s", sum_text(report, "throws"));
}

static void write_pauses(struct report *report)
{
    struct readable length = readable_duration(report->summary.paused_ns);

    report_paragraph(report, "Paused    ", "%s: the profile covers only part of the run",
                     report->summary.paused_ns == 0
                         ? "In some threads"
                         : report_format(report, "For %s%s",
                                         plural(report->profile->processes.count, "", "up to "),
                                         length.text));
}

void report_write_header(struct report *report)
{
    int width = report->options->width;

    write_labelled_line(report->out, "Command   ", report->summary.command, width);
    report_write_age(report);
    if (report->profile->span)
        report_paragraph(report, "Span      ", "%s", report->profile->span);
    write_time(report);
    write_events(report);
    report_write_waiting(report);
    if (report->summary.was_paused)
        write_pauses(report);
    report_write_ranks(report);
    write_calls(report);
    if (profile_has_timing(report->profile, TIMING_CYCLES))
        write_overhead(report);
    write_sampling(report, METRIC_TIME);
    write_sampling(report, event_of_metric(report->metric) ? report->metric : METRIC_EVENTS);
    write_cut_stacks(report);
    write_probes(report);
    if (metric_at(report->profile, report->metric)->probe || report->metric == METRIC_WAIT)
        report_paragraph(report, "Metric    ", "%s: %s; a total includes the callees'",
                         profile_metric_label(report->profile, report->metric),
                         metric_at(report->profile, report->metric)->summary);
    else if (metric_is_of_pairs(report->profile, report->metric))
        report_paragraph(report, "Metric    ", "calls, counted for each pair of caller and callee");
    else if (!metric_is_time(report->metric))
        report_paragraph(report, "Metric    ", "%s; a total includes the callees'",
                         profile_metric_label(report->profile, report->metric));
    if (report->options->filters)
        report_paragraph(report, "Filters   ", "%s", report->options->filters);
    write_warnings(report->out, report->profile->warnings.items, report->profile->warnings.count,
                   "Warning   ", width);
}
