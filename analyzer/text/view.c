#include "analyzer/text/view.h"

static bool check_function(const struct profile *profile, const struct pattern *pattern,
                           struct error *error)
{
    bool *marks = memory_allocate(profile->functions.count, sizeof *marks);
    bool found = pattern_mark_functions(pattern, profile, marks);

    free(marks);
    return found || filter_fail(pattern, "--function", profile, error);
}

// Clocked time is on a line only where that calls a library's function which has hooks.
static bool lacks_lines(const struct profile *profile, uint32_t metric)
{
    if (!metric_is_time(metric) || profile_is_light(profile) ||
        profile_has_timing(profile, TIMING_SAMPLES))
        return false;

    struct own_lines lines = own_lines_of(profile);
    struct lead *leads = leads_of(&lines, metric);
    bool lacks = true;

    for (size_t function = 0; function < profile->functions.count; function++)
        lacks &= leads[function].value == 0;
    free(leads);
    own_lines_free(&lines);
    return lacks;
}

// A ranking holds the call that was asked for, or else all that there are.
static bool check_call(const struct profile *profile, const struct export_options *options,
                       struct error *error)
{
    bool *chosen = memory_allocate(profile->functions.count, sizeof *chosen);
    size_t number = options->excerpt.call;
    int64_t count = 0;
    bool has_only_slowest = false;

    pattern_mark_functions(options->function, profile, chosen);
    array_each(call, &profile->slow_calls)
        count += chosen[call->function];
    array_each(row, &profile->durations)
        has_only_slowest |= chosen[row->function] && row->has_only_slowest;
    free(chosen);
    if (profile->is_from_pack && number > PACKED_SLOW_CALLS && count >= PACKED_SLOW_CALLS)
        return error_set(error,
                         "there is no --call %zu: a pack keeps only the %d slowest calls. Name the "
                         "traces themselves.",
                         number, PACKED_SLOW_CALLS);
    if (has_only_slowest && number > PACKED_SLOW_CALLS)
        return error_set(error,
                         "there is no --call %zu: only the %d slowest calls of a watched function "
                         "are kept.",
                         number, PACKED_SLOW_CALLS);
    return number <= (size_t)count ||
           error_set(error,
                     "there is no --call %zu: the timeline has %s %s of '%s'. --view slowest "
                     "--function lists them.",
                     number, readable_count(count).text, plural(count, "call", "calls"),
                     options->function->text);
}

static const char *advice_for_lost_call(const struct timeline *timeline)
{
    array_each(recording, &timeline->recordings) {
        if (recording_is_light(recording))
            return "Light mode keeps only the latest; --view slowest has what is known of it.";
        if (recording->header.timeline_depth || recording->header.timeline_min_ns)
            return "Record without --timeline-depth or --timeline-min.";
    }
    return "Record with a larger --timeline-ring.";
}

static bool check_excerpt(const struct timeline *timeline, struct error *error)
{
    array_each(recording, &timeline->recordings) {
        array_each(track, &recording->tracks) {
            if (track->is_in_excerpt)
                return true;
        }
    }
    if (timeline->excerpt.is_of_call)
        return error_set(error, "none of that call's events are on the timeline. %s",
                         advice_for_lost_call(timeline));
    return error_set(error,
                     "no call is in that span. The timeline runs from second 0 to %s; see --since "
                     "and --until, and any filters.",
                     readable_moment(timeline->end_ns).text);
}

bool view_check(const struct profile *profile, const struct export_options *options,
                struct error *error)
{
    unsigned traits = options->view ? options->view->traits : 0;
    bool is_light = profile_is_light(profile);

    if (traits & VIEW_NEEDS_LINES && lacks_lines(profile, options->metric))
        return error_set(error,
                         "--view %s needs samples to put time on lines: record with cprof run "
                         "--light, or with CPROF_TIME=samples. "
                         "--metric calls shows the calls that each line makes.",
                         options->view->name);
    if (profile_lacks_hooks(profile) && traits & VIEW_REFUSES_LIGHT)
        return error_set(error, "--view %s " NEEDS_HOOKS, options->view->name);
    if (profile_lacks_hooks(profile) &&
        (options->sort == SORT_CALLS || options->sort == SORT_MEAN || options->sort == SORT_MAX))
        return error_set(error, "sorting by calls or their durations " NEEDS_HOOKS);
    if (traits & VIEW_REFUSES_LIGHT && is_light)
        return error_set(
            error,
            "--view %s is about the cost of timing each call, and light mode times none. "
            "Record with CPROF_TIME=cycles to use it.",
            options->view->name);
    if (traits & VIEW_NEEDS_LOCKS && !profile_has_named_metric(profile, "lock_waits"))
        return error_set(error, "no locks were watched: %s.%s",
                         metric_at(profile, profile_metric(profile, "lock_waits"))->advice,
                         light_mode_caveat(profile));
    if (traits & VIEW_NEEDS_RANKS && !profile_has_ranks(profile))
        return error_set(error, "no process here is a rank: none was started by mpirun, mpiexec or "
                                "srun as one of several.");
    if (traits & VIEW_NEEDS_SUBTOTALS && profile->lacks_subtotals)
        return error_set(error,
                         "the ranks in this pack are pooled, so --view %s takes no filters. Name "
                         "the traces themselves.",
                         options->view->name);
    if ((options->sort == SORT_MEAN || options->sort == SORT_MAX) &&
        (is_light || !profile_has_timing(profile, TIMING_CYCLES)))
        return error_set(error,
                         "%s, so there is no mean or max to sort by: "
                         "record with the default timing, CPROF_TIME=cycles.",
                         is_light ? "light mode times no call" : "no call was timed");
    if (options->sort == SORT_CALLS && traits & VIEW_TAKES_DEPTH && is_light &&
        options->metric != METRIC_CALLS)
        return error_set(error, "light mode counts pairs, so a stack has no calls to sort by. "
                                "Use --view callers, or --metric calls.");
    return (!options->function || check_function(profile, options->function, error)) &&
           (!options->function || options->excerpt.call == 0 ||
            check_call(profile, options, error)) &&
           (!options->timeline || !options->timeline->excerpt.is_set ||
            check_excerpt(options->timeline, error));
}

bool *mark_chosen_functions(const struct report *report)
{
    const struct profile *profile = report->profile;
    bool *marks = memory_allocate(profile->functions.count, sizeof *marks);

    if (report->options->function)
        pattern_mark_functions(report->options->function, profile, marks);
    for (size_t index = 0; !report->options->function && index < profile->functions.count; index++)
        marks[index] = true;
    return marks;
}

struct selection select_functions(struct report *report, size_t usual_limit, bool only_counted)
{
    bool *chosen = mark_chosen_functions(report);
    size_t limit = report_limit(report, usual_limit, SIZE_MAX);
    struct selection selection = {0};
    int64_t rest = 0, rest_value = 0;

    for (uint32_t index = 0; index < report->functions.count; index++) {
        const struct function_row *row = &report->functions.rows[index];

        if (!chosen[row->function - report->profile->functions.items] ||
            (only_counted && row->function->is_uncounted))
            continue;
        if (light_marker_of(row->function) != NONE && row->total[report->metric] == 0)
            continue;
        // Only a probe found it, and its time is in its caller's.
        if (row->function->is_uncounted && row->calls == 0 && row->total[report->metric] == 0 &&
            !metric_at(report->profile, report->metric)->probe && !report->is_light &&
            !report->options->function)
            continue;
        if (selection.rows.count < limit) {
            array_append(&selection.rows, index);
        } else {
            rest++;
            amount_add(&rest_value, row->self[report->metric]);
        }
    }
    report_note_rest(report, rest, "function", "functions", rest_value);
    free(chosen);
    return selection;
}
