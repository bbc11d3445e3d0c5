// The command that is most worth typing after a report.
//
// Each rule gives a command or none, and only one that cprof accepts for this profile and these
// options. The first rule that gives one wins.
#include "analyzer/encode/shell.h"
#include "analyzer/text/view.h"
#include "analyzer/views/lines.h"

#include <string.h>

enum {
    MUCH_DOUBT_PERCENT = 10,   // of the metric, in functions that are marked "~"
    MOSTLY_WAITING = 4,        // times the CPU time
    MAIN_PROCESS_PERCENT = 80, // with less in the largest process, the others matter too
    LONGEST_LABEL = 70,
};

struct next {
    const char *reason;  // "to see what leaked"
    const char *command; // quoted for a shell, and safe for a terminal; NULL if there is none
};

typedef struct next rule(struct report *report);

static const struct next nothing = {0};

// The default view, by its name or without.
static bool is_overview(const struct report *report)
{
    return !report->options->view || report->options->view->write == view_functions;
}

static struct next command_for(struct report *report, const char *reason, const char *words,
                               const char *processes)
{
    const struct repetition *given = &report->options->repetition;

    return (struct next){
        given->reads_pipe ? report_format(report, "%s (pipe the trace in again)", reason) : reason,
        report_format(report, "cprof report %s%s%s", words, processes, given->rest)};
}

static struct next another_report(struct report *report, const char *reason, const char *words)
{
    return command_for(report, reason, words, report->options->repetition.processes);
}

static bool has_default_metric(const struct report *report)
{
    return report->metric == nonempty_default_metric(report->profile);
}

static const char *with_metric(struct report *report, const char *words)
{
    return has_default_metric(report)
               ? words
               : report_format(report, "%s --metric %s", words,
                               metric_at(report->profile, report->metric)->name);
}

// Without its template arguments, a name also stands for the other instances. They cost less.
static const char *view_of_function(struct report *report, const char *view,
                                    const struct function *function)
{
    const char *label = function_short_label(function);
    struct writer words = {0}, bare = {0};

    write_without_template_arguments(&bare, function->name);
    write_format(&words, "--view %s --function ", view);
    write_shell_word(&words, strlen(label) > LONGEST_LABEL ? writer_text(&bare) : label);
    writer_finish(&bare);
    return report_keep(report, &words);
}

static bool has_some(const struct report *report, const char *metric)
{
    return profile_has_named_metric(report->profile, metric) &&
           sum_of_metric(report->profile, profile_metric(report->profile, metric)) > 0;
}

// Whether a view of this topic is sure to take the options that were given.
static bool allows_topic(const struct report *report, enum topic topic)
{
    const struct profile *profile = report->profile;
    bool takes_filters = topic == TOPIC_TIMELINE && !report->options->repetition.filters_calls &&
                         report->options->least_share < 0;

    return !profile->lacks_extremes && (takes_filters || !report->options->filters) &&
           (!profile->is_from_pack || profile_has_topics(profile, topic));
}

static struct next see_watched_calls(struct report *report)
{
    const struct function_row *rows = report->functions.rows, *top = NULL;

    for (const struct function_row *row = rows; row < rows + report->functions.count; row++) {
        if (row->function->is_watched &&
            (!top || row->total[report->metric] > top->total[report->metric]))
            top = row;
    }
    if (!top || !allows_topic(report, TOPIC_TIMELINE))
        return nothing;
    return another_report(report, "to see the slowest watched calls, and what ran inside them",
                          view_of_function(report, "slowest", top->function));
}

static struct next see_probes(struct report *report)
{
    static const struct {
        const char *metric, *reason, *words;
    } findings[] = {
        {"lost_bytes", "to see what leaked", "--metric lost_bytes"},
        {"lock_waits", "to see the locks that threads waited for", "--view locks"},
        {"alloc_bytes", "to see what allocates the most", "--metric alloc_bytes"},
        {"throws", "to see what throws", "--metric throws"},
    };

    for (size_t index = 0; index < COUNT_OF(findings); index++) {
        bool is_shown = profile_metric(report->profile, findings[index].metric) == report->metric;

        if (!is_shown && has_some(report, findings[index].metric))
            return another_report(report, findings[index].reason, findings[index].words);
    }
    return nothing;
}

static struct next see_timeline(struct report *report)
{
    array_each(process, &report->profile->processes) {
        if (process->has_timeline && !process->is_watching && !process->lacks_hooks &&
            allows_topic(report, TOPIC_TIMELINE))
            return another_report(report, "to see how the calls' durations vary",
                                  "--view percentiles");
    }
    return nothing;
}

// Coverage needs the binary, without which no function has a source.
static struct next see_coverage(struct report *report)
{
    bool counts_lines = false, has_source = false;

    array_each(process, &report->profile->processes)
        counts_lines |= process->counts_lines;
    array_each(function, &report->profile->functions)
        has_source |= function->source.file && !function->is_uncounted;
    if (!counts_lines || !has_source || !allows_topic(report, TOPIC_COVERAGE))
        return nothing;
    return another_report(report, "to see what never ran", "--view uncalled");
}

static struct next see_ranks(struct report *report)
{
    if (report->ranks.rows.count < 2 || report->profile->lacks_subtotals)
        return nothing;
    return another_report(report, "to see how the ranks differ", "--view ranks");
}

// The one with the most of the metric. NULL if there is no other, or if their figures are pooled.
static const struct process *largest_process(const struct report *report, int64_t *value)
{
    const struct profile *profile = report->profile;

    if (profile->processes.count < 2 || profile_is_pooled(profile))
        return NULL;

    int64_t *sums = memory_allocate(profile->processes.count, sizeof *sums);
    size_t largest = 0;

    for (size_t tally = 0; tally < profile->tallies.count; tally++)
        amount_add(&sums[profile->threads.items[profile->tallies.items[tally].thread].process],
                   profile_value(profile, report->metric, tally));
    for (size_t index = 0; index < profile->processes.count; index++)
        largest = sums[index] > sums[largest] ? index : largest;
    *value = sums[largest];
    free(sums);
    return &profile->processes.items[largest];
}

// The workers of a server run one command, and their sum means something. That of a script's
// commands may not.
static struct next see_processes(struct report *report)
{
    int64_t value = 0;
    const struct process *largest = largest_process(report, &value);

    if (!largest || value >= report->whole / 100 * MAIN_PROCESS_PERCENT)
        return nothing;
    array_each(process, &report->profile->processes) {
        if (process->pid != largest->pid && (process->program != largest->program ||
                                             process->arguments_key != largest->arguments_key))
            return another_report(report, "to see which commands cost the most",
                                  "--view processes");
    }
    return nothing;
}

// Patterns of --process are alternatives, so this one takes the place of those that were given.
static struct next see_one_process(struct report *report)
{
    int64_t value = 0;
    const struct process *largest = largest_process(report, &value);

    if (!largest || value == 0)
        return nothing;
    return command_for(report, "to see the largest alone",
                       with_metric(report, report_format(report, "--process %u", largest->pid)),
                       "");
}

static struct next see_waiting(struct report *report)
{
    const struct wait_table *waits = &report->waits;
    int64_t blocked_ns = amount_difference(waits->active_ns, report->summary.preempted_ns);

    // Where one thread is busy all along, the others wait for that one.
    if (blocked_ns / MOSTLY_WAITING <= report->summary.total_cpu_ns ||
        report->summary.cpu_ns > report->summary.wall_ns / 2)
        return nothing;
    if (!waits->lacks_stacks)
        return another_report(report, "to rank by waiting, which is most of the time",
                              "--metric wait");
    return report->profile->lacks_subtotals
               ? nothing
               : another_report(report, "to see which threads waited", "--view threads");
}

static bool has_much_doubt(const struct report *report)
{
    int64_t doubtful = 0;

    if (!metric_holds_cpu(report->metric) || !profile_has_timing(report->profile, TIMING_CYCLES))
        return false;
    if (!report->options->filters && times_are_rough(&report->summary))
        return true;
    if (!is_overview(report))
        return report->used_marks[MARK_DOUBT];
    for (size_t index = 0; index < report->functions.count; index++) {
        const struct function_row *row = &report->functions.rows[index];

        amount_add(&doubtful, row_is_doubtful(row, report->metric) ? row->self[report->metric] : 0);
    }
    return doubtful > 0 && doubtful >= report->whole / 100 * MUCH_DOUBT_PERCENT;
}

static struct next remove_doubt(struct report *report)
{
    if (!has_much_doubt(report))
        return nothing;

    bool is_exact = false;
    char *light = light_mode_command(report->profile, &is_exact);
    struct next next = nothing;

    if (is_exact)
        next = (struct next){"for truer times, with calls still counted exactly",
                             report_format(report, "%s", light)};
    else if (!report->options->filters && !report->is_light && report->used_marks[MARK_DOUBT] &&
             is_overview(report))
        next = another_report(report,
                              light ? "to leave out what is too short to time (or record with "
                                      "cprof run --light)"
                                    : "to leave out what is too short to time",
                              "--view exclude");
    free(light);
    return next;
}

// After a report by one of the probes' metrics.
static struct next see_objects(struct report *report)
{
    const struct metric *metric = metric_at(report->profile, report->metric);

    if (report->whole > 0 && metric->probe == PROBE_LOCKS)
        return another_report(report, "to see what was waited for", "--view locks");
    if (report->whole > 0 && metric->probe == PROBE_LEAKS && allows_topic(report, TOPIC_HOLDERS))
        return another_report(report, "to see which lost blocks hold the others", "--view holders");
    return nothing;
}

static struct next see_calls(struct report *report)
{
    if (report->whole > 0 || report->metric == METRIC_CALLS || report->summary.calls == 0)
        return nothing;
    return another_report(report, "to rank by calls", "--metric calls");
}

// The function of the user's hottest line, if that line costs more than `least`; or NULL.
static const struct function *with_hotter_line(struct report *report, const bool *chosen,
                                               int64_t least)
{
    struct hot_lines lines =
        own_hot_lines_of(report_own_lines(report),
                         (struct line_request){report->metric, SORT_SELF, .chosen = chosen});
    const struct function *found = NULL;

    if (lines.rows.count > 0 && lines.rows.items[0].self[report->metric] > least)
        found = &report->profile->functions.items[lines.rows.items[0].function];
    array_free(&lines.rows);
    return found && found->source.file ? found : NULL;
}

static struct next see_top_function(struct report *report)
{
    const struct function *functions = report->profile->functions.items;
    bool *chosen = mark_chosen_functions(report);
    const struct function_row *top = NULL;

    for (size_t index = 0; index < report->functions.count; index++) {
        const struct function_row *row = &report->functions.rows[index];

        if (chosen[row->function - functions] && !row->function->is_marker &&
            (!top || row->self[report->metric] > top->self[report->metric]))
            top = row;
    }
    if (!top) {
        free(chosen);
        return another_report(report, "to see the call tree", with_metric(report, "--view tree"));
    }

    bool has_own_source = top->function->source.file && report->metric != METRIC_CALLS &&
                          !report_own_lines(report)->is_library_function[top->function - functions];
    // A line's cost may be spread over many functions of a library. And for a library's function,
    // the line that causes most of it says more than its callers do.
    const struct function *host =
        report->metric == METRIC_CALLS
            ? NULL
            : with_hotter_line(report, chosen,
                               top->self[report->metric] / (has_own_source ? 1 : 2));

    free(chosen);
    if (host)
        return another_report(report, "to see the source around the hottest line",
                              with_metric(report, view_of_function(report, "source", host)));
    return another_report(
        report,
        has_own_source ? "to see the top function's source" : "to see who calls the top function",
        with_metric(report, view_of_function(report, has_own_source ? "source" : "callers",
                                             top->function)));
}

static const struct {
    rule *apply;
    bool is_for_first_look; // and not once the user has chosen a metric or a function
} overview_rules[] = {
    // What the run was recorded for.
    {see_watched_calls, true},
    {see_probes, true},
    {see_timeline, true},
    {see_coverage, true},
    // What the table of functions hides, or gets wrong.
    {see_ranks, true},
    {see_processes, true},
    {see_waiting, true},
    {remove_doubt, false},
    {see_calls, false},
    // A closer look at what it shows.
    {see_objects, false},
    {see_top_function, false},
};

static struct next choose_next(struct report *report)
{
    bool is_first_look = has_default_metric(report) && !report->options->function;
    struct next next = nothing;

    if (!is_overview(report)) {
        if (report->options->view->write == view_processes)
            next = see_one_process(report);
        return next.command ? next : remove_doubt(report);
    }
    for (size_t index = 0; index < COUNT_OF(overview_rules) && !next.command; index++) {
        if (is_first_look || !overview_rules[index].is_for_first_look)
            next = overview_rules[index].apply(report);
    }
    return next;
}

// The command has a line of its own, however long, so that it can be copied.
void report_write_next(struct report *report)
{
    struct next next = choose_next(report);

    if (!next.command)
        return;
    write_string(report->out, report->is_cramped ? "" : "\n");
    report_paragraph(report, "", "Next, %s:", next.reason);
    write_format(report->out, "  %s\n", next.command);
}
