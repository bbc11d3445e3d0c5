// The slowest call of each function or, with --function, the slowest calls of those, and what ran
// inside them.
#include "analyzer/encode/escape.h"
#include "analyzer/text/inside.h"
#include "analyzer/text/watches.h"

#include <string.h>

enum { MOST_CALLERS = 100, USUAL_TREES = 3 };

struct listed_call {
    const struct slow_call *call;
    const struct distribution *row;
    size_t number; // from 1; 0 in the list of each function's slowest
};

struct listing {
    ARRAY(struct listed_call) calls;
};

// The nearest come first, since a narrow terminal loses the end. NULL at a thread's root.
static const char *callers_of(struct report *report, uint32_t path)
{
    const struct profile *profile = report->profile;
    struct writer text = {0};

    for (int count = 0; (path = profile->paths.items[path].parent) != NONE;) {
        const struct function *function =
            &profile->functions.items[profile->paths.items[path].function];

        bool is_unknown = profile->paths.items[path].function == profile->pairs;

        if (is_unknown ? count == 0
                       : function->is_marker && strcmp(function->name, HIDDEN_MARKER) == 0)
            continue;
        write_string(&text, count == 0 ? "from " : " < ");
        if (count++ == MOST_CALLERS || is_unknown) {
            write_string(&text, "..");
            break;
        }
        write_string(&text, report->options->full_names ? function_label(function)
                                                        : report_short_name(report, function));
    }
    return text.bytes.count ? report_keep(report, &text) : NULL;
}

static const char *remark_on(const struct slow_call *call)
{
    if (call->was_left)
        return " (left by an exception or a jump)";
    if (call->is_open)
        return call->began_in_pause ? " (began in a pause, still open)" : " (still open)";
    return call->began_in_pause ? " (began in a pause)" : "";
}

// The waits are measured by other clocks than the duration, and may come to a little more.
static const char *split_of(struct report *report, const struct slow_call *call)
{
    int64_t blocked_ns = amount_min(call->blocked_ns, call->duration_ns);
    int64_t preempted_ns = amount_min(call->preempted_ns, call->duration_ns - blocked_ns);

    return report_format(report, "running %s, blocked %s, preempted %s",
                         readable_duration(call->duration_ns - blocked_ns - preempted_ns).text,
                         readable_duration(blocked_ns).text, readable_duration(preempted_ns).text);
}

static void add_faint_row(struct table *table, const char *text)
{
    if (text)
        table_add_row(
            table, (struct table_row){
                       .prefix = "  ", .name = text, .name_style = STYLE_FAINT, .is_remark = true});
}

static const char *details_of(struct report *report, const struct listed_call *listed)
{
    const char *split = listed->call->knows_waits ? split_of(report, listed->call) : NULL;

    if (listed->number == 0)
        return split;
    return report_format(report, "#%zu%s%s", listed->number, split ? ": " : "", split ?: "");
}

// NULL if it has none.
static const char *values_of(struct report *report, const struct slow_call *call)
{
    struct writer text = {0};

    write_call_values(&text, call->arguments ?: (call->result ? "" : NULL), call->result);
    return text.bytes.count ? report_keep(report, &text) : NULL;
}

static void add_call(struct report *report, struct table *table, const struct listed_call *listed)
{
    const struct slow_call *call = listed->call;
    const struct distribution *row = listed->row;
    const struct function *function = &report->profile->functions.items[call->function];
    const struct thread *thread = &report->profile->threads.items[call->thread];
    const char *callers = callers_of(report, call->path), *values = values_of(report, call);
    struct readable began = readable_moment(amount_difference(
        call->entered_unix_ns, report->profile->timeline_limits.items->start_unix_ns));
    bool has_median = row->figures.calls > 0 && row->sums->unknown_calls == 0;

    table_add_row(table,
                  (struct table_row){
                      .name = report_format(report, "%s%s", report_short_name(report, function),
                                            remark_on(call)),
                      .note = report_format(report, "%s %u", thread->name, thread->tid)});
    table_add_cell(
        table,
        report_call_duration(report, call->duration_ns, call->is_cut, call->is_doubtful).text);
    table_add_cell(table, has_median ? report_percentile(report, row, 50).text : "");
    table_add_cell(table, (call->entered_earlier ? with_sign('<', began) : began).text);
    if (values)
        table_add_row(table, (struct table_row){.prefix = "  ", .name = values, .is_remark = true});
    if (callers)
        table_add_row(
            table, (struct table_row){.prefix = "  ", .name = callers, .name_style = STYLE_FAINT});
    add_faint_row(table, details_of(report, listed));
}

// A pack has enough of each function's calls for the slowest of any set of them.
static void list_slowest_calls(struct report *report, struct listing *listing,
                               const struct duration_table *durations, size_t limit)
{
    size_t most = report->profile->is_from_pack || durations->has_only_slowest
                      ? PACKED_SLOW_CALLS
                      : slow_call_limit(SIZE_MAX);
    size_t count = 0, picked = report->options->excerpt.call;
    struct map rows = {0};

    array_each(row, &durations->rows)
        *map_slot(&rows, row->figures.index, 0) = row - durations->rows.items;
    array_each(call, &durations->merged.slow_calls) {
        uint32_t row = map_find(&rows, call->function, 0);

        if (row == NONE || count >= (picked ?: limit) || count >= most)
            continue;
        if (++count >= picked)
            array_append(&listing->calls,
                         (struct listed_call){call, &durations->rows.items[row], count});
    }

    int64_t rest = durations->calls - (int64_t)count;
    const char *way = report->profile->is_from_pack ? "; a pack keeps no more"
                      : durations->has_only_slowest ? "; --watch keeps no more"
                                                    : "";

    if (rest > 0 && picked == 0)
        report_note(report, "%s more %s no slower%s%s.", readable_count(rest).text,
                    plural(rest, "call was", "calls were"),
                    durations->cut_functions.count > 0 ? " as timed" : "",
                    count < most ? "; --limit shows more" : way);
    map_free(&rows);
}

static void list_slowest_of_each(struct report *report, struct listing *listing,
                                 const struct duration_table *durations, size_t limit)
{
    array_each(row, &durations->rows) {
        if ((size_t)(row - durations->rows.items) < limit && row->longest)
            array_append(&listing->calls, (struct listed_call){row->longest, row, 0});
    }
    report_note_more(report, durations->rows.count, limit, "function");
    if (durations->calls > 0)
        report_note(report,
                    "This is each function's slowest call. --function lists more of one's.");
}

// The table may have had no room for them.
static void write_whole_values(struct report *report, const struct slow_call *call)
{
    const char *values = values_of(report, call);

    if (!values)
        return;
    write_character(report->out, '\n');
    write_visible(report->out,
                  report_short_name(report, &report->profile->functions.items[call->function]));
    write_visible(report->out, values);
    write_character(report->out, '\n');
}

static void write_trees(struct report *report, const struct listing *listing)
{
    const struct export_options *options = report->options;
    size_t most = options->limit == 0 ? USUAL_TREES : MOST_CALLS_INSPECTED, written = 0;
    struct inside_notes notes = {0};
    bool has_events = !report->profile->is_from_pack && !profile_is_light(report->profile);

    array_each(listed, &listing->calls) {
        if (!listed->call->has_parts || written == most)
            continue;
        write_inside(report, listed->call, listed->number, distribution_median(listed->row),
                     &notes);
        written++;
    }
    if (written == 0 && profile_is_light(report->profile))
        report_remark(report,
                      "Light mode knows what ran inside only for the %d slowest calls of a "
                      "function that have ended.",
                      PACKED_SLOW_CALLS);
    else if (written == 0)
        report_remark(
            report, "A pack does not keep what ran inside these calls. To see that, name only the "
                    "traces themselves.");
    else if (options->excerpt.call == 0)
        report_remark(report, "Next: add --call 1 for that call's whole tree%s.",
                      has_events ? ", or --view replay --call 1 for its events" : "");
    else if (has_events)
        report_remark(report,
                      "Next: --view replay lists this call's events. In place of --view, -o "
                      "call.trace.json exports them.");
}

void view_slowest(struct report *report)
{
    static const struct table_column columns[] = {{"Took", 0}, {"p50", 1}, {"At second", 0}};
    struct table table = table_of(columns, "Call", "Thread");
    size_t limit = slow_call_limit(report->options->limit);
    struct duration_table durations;
    struct listing listing = {0};

    table.has_stacks = true;
    begin_durations_view(report, &durations, SORT_MAX, true);
    report_note_cut_functions(report, &durations);
    if (report->options->function)
        list_slowest_calls(report, &listing, &durations, limit);
    else
        list_slowest_of_each(report, &listing, &durations, limit);
    array_each(listed, &listing.calls)
        add_call(report, &table, listed);
    if (durations.calls == 0)
        report_note(report, "No such call is on the timeline.");
    report_note_lacking_values(report, &durations);
    report_write_table(report, &table);
    if (report->options->excerpt.call != 0 && listing.calls.count > 0)
        write_whole_values(report, listing.calls.items->call);
    if (report->options->function && listing.calls.count > 0)
        write_trees(report, &listing);
    array_free(&listing.calls);
    duration_table_free(&durations);
}
