#include "analyzer/text/watches.h"

static void write_dropped(struct writer *text, int64_t count, const char *why)
{
    if (count > 0)
        write_format(text, " %s more %s not timed: %s.", readable_count(count).text,
                     plural(count, "was", "were"), why);
}

bool report_write_watched(struct report *report, const struct duration_table *table)
{
    struct watched_function sums = {0};
    struct writer text = {0};
    size_t count = table->merged.watches.count, watched_rows = 0;
    int64_t calls = 0;

    if (count == 0)
        return false;
    array_each(watch, &table->merged.watches) {
        amount_add(&sums.calls_without_room, watch->calls_without_room);
        amount_add(&sums.calls_in_hooks, watch->calls_in_hooks);
        amount_add(&sums.calls_without_end, watch->calls_without_end);
    }
    array_each(row, &table->rows) {
        watched_rows += row->watch != NULL;
        amount_add(&calls, row->watch ? row->figures.calls : 0);
    }
    write_format(&text, "%s %s of ", readable_count(calls).text, plural(calls, "call", "calls"));
    if (count == 1)
        write_string(
            &text,
            report_short_name(
                report, &report->profile->functions.items[table->merged.watches.items->function]));
    else
        write_format(&text, "%s functions", readable_count(count).text);
    write_string(&text, ", each timed.");
    write_dropped(&text, sums.calls_without_room, "the room for watching ran out");
    write_dropped(&text, sums.calls_in_hooks, "a signal handler made the call inside a hook");
    write_dropped(&text, sums.calls_without_end, "no return was seen, as after a longjmp");
    if (watched_rows == table->rows.count)
        write_string(&text, " Durations are elapsed time, waiting included.");
    report_paragraph(report, "Watched   ", "%s", report_keep(report, &text));
    return watched_rows == table->rows.count;
}

void report_note_lacking_values(struct report *report, const struct duration_table *table)
{
    uint32_t lacks = 0;

    array_each(watch, &table->merged.watches)
        lacks |= watch->lacks_values;
    if (lacks & LACKS_DEBUG_INFO)
        report_note(report, "Values need debug information: build the watched functions with -g.");
    if (lacks & LACKS_DESCRIBER)
        report_note(report, "Values were not recorded. They need cprof run --watch, and a "
                            "cprof-analyze beside it that can read the program.");
    if (lacks & LACKS_CONSENT)
        report_note(report, "A pack has values only if it was made with --keep-arguments.");
}

void write_call_values(struct writer *text, const char *arguments, const char *result)
{
    if (arguments)
        write_format(text, "(%s)", arguments);
    if (result)
        write_format(text, " = %s", result);
}
