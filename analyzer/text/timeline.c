#include "analyzer/text/timeline.h"

#include "analyzer/text/watches.h"

enum { MOST_FUNCTIONS_NAMED = 5 };

void begin_timeline_view(struct report *report, int64_t calls)
{
    struct writer text = {0};

    describe_timeline(&text, report->profile, calls);
    if (report->options->timeline)
        describe_excerpt(&text, report->options);
    report_paragraph(report, "Timeline  ", "%s Durations are elapsed time, waiting included.",
                     report_keep(report, &text));
}

void begin_durations_view(struct report *report, struct duration_table *table, enum sort_key usual,
                          bool counts_partial_calls)
{
    bool *chosen = mark_chosen_functions(report);

    duration_table_build(table, report->profile, chosen, counts_partial_calls);
    figures_sort(table->rows.items, table->rows.count, sizeof *table->rows.items,
                 report->options->sort, usual);
    if (!report_write_watched(report, table))
        begin_timeline_view(report, table->entries);
    free(chosen);
}

struct readable report_percentile(struct report *report, const struct distribution *row,
                                  int percent)
{
    struct percentile found = distribution_percentile(row, percent);

    return found.is_upper_bound
               ? with_sign('<', readable_duration(found.ns))
               : report_call_duration(report, found.ns, found.is_cut, found.is_doubtful);
}

void report_note_cut_functions(struct report *report, const struct duration_table *durations)
{
    size_t count = durations->cut_functions.count;
    struct writer names = {0};

    for (size_t index = 0; index < count && index < MOST_FUNCTIONS_NAMED; index++) {
        uint32_t function = durations->cut_functions.items[index];

        write_string(&names, index == 0 ? "" : index + 1 == count ? " and " : ", ");
        write_string(&names, report_name(report, &report->profile->functions.items[function]));
    }
    if (count > MOST_FUNCTIONS_NAMED)
        write_format(&names, " and %s more", readable_count(count - MOST_FUNCTIONS_NAMED).text);
    if (count > 0)
        report_note(report,
                    "Calls of %s are timed only up to a tail call, so they may be slower than any "
                    "shown here.",
                    writer_text(&names));
    report->used_marks[MARK_JUMPS] |= count > 0;
    writer_finish(&names);
}
