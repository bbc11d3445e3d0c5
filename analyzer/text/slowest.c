// The slowest call of each function or, with --function, the slowest calls of those.
#include "analyzer/base/names.h"
#include "analyzer/timeline/durations.h"

enum { USUAL_CALLS = 20, MOST_CALLS = 100000, MOST_CALLERS = 100 };

static void write_name(struct writer *text, const struct report *report,
                       const struct function *function)
{
    if (report->options->full_names)
        write_string(text, function->name);
    else
        write_without_template_arguments(text, function->name);
}

// The nearest come first, since a narrow terminal loses the end. NULL at a thread's root.
static const char *callers_of(struct report *report, uint32_t path)
{
    const struct timeline *timeline = report->options->study_state;
    const struct profile *whole = &timeline->whole;
    struct writer text = {0};

    for (int count = 0; (path = whole->paths.items[path].parent) != NONE;) {
        uint32_t function = whole->paths.items[path].function;

        if (timeline_hides(timeline, function))
            continue;
        write_string(&text, count == 0 ? "from " : " < ");
        if (count++ == MOST_CALLERS) {
            write_string(&text, "..");
            break;
        }
        write_name(&text, report, &whole->functions.items[function]);
    }

    const char *callers = text.bytes.count ? report_format(report, "%s", writer_text(&text)) : NULL;

    writer_finish(&text);
    return callers;
}

static const char *remark_on(const struct step *end)
{
    if (end->how == CALL_UNFINISHED)
        return end->began_in_pause ? " (began in a pause, still open)" : " (still open)";
    return end->began_in_pause ? " (began in a pause)" : "";
}

static void add_call(struct report *report, struct table *table, const struct spread *spread,
                     const struct timed_call *call)
{
    const struct timeline *timeline = report->options->study_state;
    const struct function *function = &timeline->whole.functions.items[call->end.function];
    const struct thread *thread = &timeline->whole.threads.items[call->thread];
    const char *callers = callers_of(report, call->end.path);
    struct readable began = readable_moment(call->end.entered_ns);
    bool has_median = spread->figures.calls > 0 && !spread_is_partial(spread);
    struct writer name = {0};

    if (report->options->full_names)
        write_string(&name, function->signature);
    else
        write_name(&name, report, function);
    table_add_row(
        table, (struct table_row){
                   .name = report_format(report, "%s%s", writer_text(&name), remark_on(&call->end)),
                   .note = report_format(report, "%s %u", thread->name, thread->tid)});
    table_add_cell(table, report_call_duration(report, call->end.duration_ns, call->end.is_cut,
                                               call->end.is_doubtful)
                              .text);
    table_add_cell(table, has_median ? report_percentile(report, spread, 50).text : "");
    table_add_cell(table, (call->end.entered_earlier ? with_sign('<', began) : began).text);
    if (callers)
        table_add_row(
            table, (struct table_row){.prefix = "  ", .name = callers, .name_style = STYLE_FAINT});
    writer_finish(&name);
}

static void add_slowest_calls(struct report *report, struct table *table,
                              const struct durations *durations)
{
    int64_t rest = durations->calls - (int64_t)durations->slowest.count;
    struct map spreads = {0};

    array_each(spread, &durations->spreads)
        *map_slot(&spreads, spread->figures.index, 0) = spread - durations->spreads.items;
    array_each(call, &durations->slowest)
        add_call(report, table,
                 &durations->spreads.items[map_find(&spreads, call->end.function, 0)], call);
    if (rest > 0)
        report_note(report, "%s more %s no slower%s%s.", readable_count(rest).text,
                    plural(rest, "call was", "calls were"),
                    durations->cut_functions.count > 0 ? " as timed" : "",
                    durations->slowest.count < MOST_CALLS ? "; --limit shows more" : "");
    map_free(&spreads);
}

static void add_slowest_of_each(struct report *report, struct table *table,
                                const struct durations *durations, size_t limit)
{
    int64_t rest = (int64_t)durations->spreads.count - (int64_t)limit;

    for (size_t index = 0; index < limit && index < durations->spreads.count; index++)
        add_call(report, table, &durations->spreads.items[index],
                 &durations->spreads.items[index].longest);
    if (rest > 0)
        report_note(report, "%s more %s; --limit 0 shows all.", readable_count(rest).text,
                    plural(rest, "function", "functions"));
    if (durations->calls > 0)
        report_note(report,
                    "This is each function's slowest call. --function lists more of one's.");
}

void view_slowest(struct report *report)
{
    static const struct table_column columns[] = {{"Took", 0}, {"p50", 1}, {"At second", 0}};
    struct table table = table_of(columns, "Call", "Thread");
    size_t limit = report_limit(report, USUAL_CALLS, MOST_CALLS);
    struct durations durations;

    table.has_plain_names = true;
    begin_timeline_view(report);
    durations_build(&durations, report,
                    (struct duration_request){SORT_MAX, report->options->function ? limit : 0,
                                              .ranks_parts = true});
    report_note_cut_functions(report, &durations);
    if (report->options->function)
        add_slowest_calls(report, &table, &durations);
    else
        add_slowest_of_each(report, &table, &durations, limit);
    if (durations.calls == 0)
        report_note(report, "No such call is on the timeline.");
    report_write_table(report, &table);
    durations_free(&durations);
}
