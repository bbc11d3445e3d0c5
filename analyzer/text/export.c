// The report for people: a short header, then one of the views in analyzer/text.
#include "analyzer/text/screen.h"
#include "analyzer/text/view.h"

static void write_whole(struct report *report)
{
    const struct view *view = report->options->view;

    report_write_header(report);
    (view ? view->write : view_functions)(report);
    report_write_marks(report);
    report_write_next(report);
}

void export_text(struct writer *out, const struct profile *profile,
                 const struct export_options *options)
{
    const struct view *view = options->view;
    struct report report = {
        .out = out,
        .profile = profile,
        .options = options,
        .metric = options->metric,
        .whole = sum_of_metric(profile, options->metric),
        .shows_durations = metric_is_time(options->metric) &&
                           profile_has_timing(profile, TIMING_CYCLES) && !profile_is_light(profile),
        .is_light = profile_is_light(profile),
        .summary = summarize(profile),
        .sources = memory_allocate(profile->functions.count, sizeof *report.sources),
    };

    if (!view || view->traits & VIEW_NEEDS_FUNCTIONS) {
        report.functions = function_table_of(profile);
        function_table_sort(&report.functions, profile, options->metric, options->sort);
    }
    rank_table_build(&report.ranks, profile, options->metric);
    wait_table_build(&report.waits, profile);
    begin_overview(&report);
    if (view || options->limit)
        write_whole(&report);
    else
        write_for_screen(&report, write_whole);

    function_table_free(&report.functions);
    rank_table_free(&report.ranks);
    wait_table_free(&report.waits);
    own_lines_free(&report.own_lines);
    free(report.sources);
    array_free(&report.notes);
    arena_free(&report.arena);
}
