#include "analyzer/text/top.h"

#include "analyzer/text/report.h"

enum { USUAL_ROWS = 20 };

static void write_line(struct report *report, const char *label, const char *text)
{
    write_labelled_line(report->out, label, text, report->options->width);
}

static void write_heading(struct report *report, const struct activity *activity,
                          int64_t elapsed_ns)
{
    const struct profile *profile = report->profile;
    int64_t running = 0;

    array_each(process, &profile->processes)
        running += process->ending == ENDING_RUNNING;
    write_line(report, "Command   ", profile->processes.items[0].command);
    write_line(report, "Processes ",
               report_format(report, "%s running, %s ended%s", readable_count(running).text,
                             readable_count((int64_t)profile->processes.count - running).text,
                             profile->complete ? "" : "; incomplete, and cprof report says why"));
    write_line(
        report, "Period    ",
        report_format(report, "%s%s: %sby %s%s%s", elapsed_ns ? "the last " : "since the start",
                      elapsed_ns ? readable_duration(elapsed_ns).text : "",
                      profile_lacks_hooks(profile)
                          ? "sampled, "
                          : report_format(report, "%s %s, ", readable_count(activity->calls).text,
                                          plural(activity->calls, "call", "calls")),
                      profile_metric_label(profile, report->metric),
                      report->is_light && !profile_lacks_hooks(profile) ? " in light mode" : "",
                      activity->was_paused ? "; recording was paused in it" : ""));
}

static void add_row(struct report *report, struct table *table, const struct activity_row *row,
                    bool shows_waiting)
{
    const struct figures *figures = &row->figures;
    struct function_row change = *row->whole;

    change.calls = figures->calls;
    change.self[report->metric] = figures->self;
    change.total[report->metric] = figures->total;
    change.doubt_ns = row_is_doubtful(row->whole, report->metric) ? INT64_MAX : 0;
    change.lacks_paths = row_total_bound(row->whole, report->metric) == BOUND_LOST_PATHS;
    change.has_time_off_path = false;
    table_add_row(table, report_row(report, change.function, figures->self));
    table_add_cell(table, report_self(report, &change).text);
    // Gains and losses of a level have no shares.
    table_add_cell(table, metric_at(report->profile, report->metric)->is_level
                              ? ""
                              : report_share(report, figures->self).text);
    table_add_cell(table, report_total(report, &change).text);
    table_add_cell(table,
                   shows_waiting ? report_wait(report, change.function, row->wait_ns).text : "");
    table_add_cell(table, report_calls(report, change.function, change.calls).text);
    table_add_cell(table, report_calls(report, change.function, row->whole->calls).text);
}

void write_top(struct writer *out, const struct profile *profile, struct activity *activity,
               int64_t elapsed_ns, const struct export_options *options)
{
    struct report report = {
        .out = out,
        .profile = profile,
        .options = options,
        .metric = options->metric,
        .whole = activity->sum,
        .is_light = profile_is_light(profile),
        .sources = memory_allocate(profile->functions.count, sizeof *report.sources),
    };
    bool shows_waiting = profile_has_metric(profile, METRIC_WAIT) &&
                         waiting_is_notable(activity->wait_ns, activity->sum);
    const struct table_column columns[] = {
        {report_self_heading(&report), 0},
        {metric_at(profile, report.metric)->is_level ? NULL : "%", 0},
        {report_total_heading(&report), 2},
        {shows_waiting ? "Wait" : NULL, 1},
        {report_calls_heading(&report), 1},
        {profile_lacks_hooks(profile) ? NULL : "Calls ever", 3},
    };
    struct table table = table_of(columns, "Function", "Source");

    write_heading(&report, activity, elapsed_ns);
    figures_sort(activity->rows.items, activity->rows.count, sizeof *activity->rows.items,
                 options->sort, SORT_SELF);
    for (size_t index = 0; index < report_limit(&report, USUAL_ROWS, activity->rows.count); index++)
        add_row(&report, &table, &activity->rows.items[index], shows_waiting);
    report_write_table(&report, &table);
    if (report.used_marks[MARK_JUMPS_OUT])
        write_line(&report, "",
                   "~ too little to measure   > a lower bound: try -fno-optimize-sibling-calls");
    else if (report.used_marks[MARK_DOUBT] || report.used_marks[MARK_PARTIAL] ||
             report.used_marks[MARK_THROTTLED] || report.used_marks[MARK_PARTIAL_CALLS])
        write_line(&report, "", "~ too little to measure well   > a lower bound");
    free(report.sources);
    arena_free(&report.arena);
}
