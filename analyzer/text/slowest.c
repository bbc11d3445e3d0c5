// The slowest call of each function or, with --function, the slowest calls of those.
#include "analyzer/text/timeline.h"

#include <string.h>

enum { MOST_CALLERS = 100 };

// The nearest come first, since a narrow terminal loses the end. NULL at a thread's root.
static const char *callers_of(struct report *report, uint32_t path)
{
    const struct profile *profile = report->profile;
    struct writer text = {0};

    for (int count = 0; (path = profile->paths.items[path].parent) != NONE;) {
        const struct function *function =
            &profile->functions.items[profile->paths.items[path].function];

        if (function->is_marker && strcmp(function->name, HIDDEN_MARKER) == 0)
            continue;
        write_string(&text, count == 0 ? "from " : " < ");
        if (count++ == MOST_CALLERS) {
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
    if (call->is_open)
        return call->began_in_pause ? " (began in a pause, still open)" : " (still open)";
    return call->began_in_pause ? " (began in a pause)" : "";
}

static void add_call(struct report *report, struct table *table, const struct distribution *row,
                     const struct slow_call *call)
{
    const struct function *function = &report->profile->functions.items[call->function];
    const struct thread *thread = &report->profile->threads.items[call->thread];
    const char *callers = callers_of(report, call->path);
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
    if (callers)
        table_add_row(
            table, (struct table_row){.prefix = "  ", .name = callers, .name_style = STYLE_FAINT});
}

// A pack has enough of each function's calls for the slowest of any set of them.
static void add_slowest_calls(struct report *report, struct table *table,
                              const struct duration_table *durations, size_t limit)
{
    size_t most = report->profile->is_from_pack ? PACKED_SLOW_CALLS : slow_call_limit(SIZE_MAX);
    size_t count = 0;
    struct map rows = {0};

    array_each(row, &durations->rows)
        *map_slot(&rows, row->figures.index, 0) = row - durations->rows.items;
    array_each(call, &durations->merged.slow_calls) {
        uint32_t row = map_find(&rows, call->function, 0);

        if (row != NONE && count < limit && count < most) {
            add_call(report, table, &durations->rows.items[row], call);
            count++;
        }
    }

    int64_t rest = durations->calls - (int64_t)count;
    const char *way = report->profile->is_from_pack ? "; a pack keeps no more" : "";

    if (rest > 0)
        report_note(report, "%s more %s no slower%s%s.", readable_count(rest).text,
                    plural(rest, "call was", "calls were"),
                    durations->cut_functions.count > 0 ? " as timed" : "",
                    count < most ? "; --limit shows more" : way);
    map_free(&rows);
}

static void add_slowest_of_each(struct report *report, struct table *table,
                                const struct duration_table *durations, size_t limit)
{
    array_each(row, &durations->rows) {
        if ((size_t)(row - durations->rows.items) < limit && row->longest)
            add_call(report, table, row, row->longest);
    }
    report_note_more(report, durations->rows.count, limit, "function");
    if (durations->calls > 0)
        report_note(report,
                    "This is each function's slowest call. --function lists more of one's.");
}

void view_slowest(struct report *report)
{
    static const struct table_column columns[] = {{"Took", 0}, {"p50", 1}, {"At second", 0}};
    struct table table = table_of(columns, "Call", "Thread");
    size_t limit = slow_call_limit(report->options->limit);
    struct duration_table durations;

    table.has_stacks = true;
    begin_durations_view(report, &durations, SORT_MAX, true);
    report_note_cut_functions(report, &durations);
    if (report->options->function)
        add_slowest_calls(report, &table, &durations, limit);
    else
        add_slowest_of_each(report, &table, &durations, limit);
    if (durations.calls == 0)
        report_note(report, "No such call is on the timeline.");
    report_write_table(report, &table);
    duration_table_free(&durations);
}
