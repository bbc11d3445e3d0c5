// The flags that make the next build cheaper to profile, and what they would save.
#include "analyzer/text/view.h"
#include "analyzer/views/exclusions.h"

#include <string.h>

enum { USUAL_ROWS = 15 };

struct saving {
    int64_t functions, calls;
};

static struct saving add_up(const struct report *report, const struct exclusions *exclusions,
                            enum exclusion verdict)
{
    struct saving saving = {0};

    for (size_t index = 0; index < report->functions.count; index++) {
        if (exclusions->verdicts[index] == verdict) {
            saving.functions++;
            amount_add(&saving.calls, report->functions.rows[index].calls);
        }
    }
    return saving;
}

static struct readable cost_of(const struct exclusions *exclusions, int64_t calls)
{
    return readable_duration(amount_round((double)calls * exclusions->call_cost_ns));
}

static void add_function(struct report *report, struct table *table,
                         const struct exclusions *exclusions, size_t index)
{
    const struct function_row *row = &report->functions.rows[index];
    struct table_row line = report_row(report, row->function, 0);

    line.prefix = exclusions->verdicts[index] == EXCLUSION_BLOCKED ? "! " : NULL;
    table_add_row(table, line);
    table_add_cell(table, report_calls(report, row->function, row->calls).text);
    table_add_cell(table, readable_share(row->calls, report->summary.calls).text);
    table_add_cell(table,
                   report_duration_of(report, row, row->calls,
                                      row->total[exclusions->metric] / amount_max(row->calls, 1))
                       .text);
    table_add_cell(table, cost_of(exclusions, row->calls).text);
}

static void write_functions(struct report *report, const struct exclusions *exclusions)
{
    const struct table_column columns[] = {{"Calls", 0},
                                           {"%", 1},
                                           {exclusions->tiny_ns ? "Each" : NULL, 2},
                                           {exclusions->call_cost_ns > 0 ? "Hooks" : NULL, 3}};
    struct table table = table_of(columns, "Tiny function", "Source");
    size_t limit = report_limit(report, USUAL_ROWS, SIZE_MAX), count = 0;

    for (size_t index = 0; index < report->functions.count; index++) {
        if (exclusions->verdicts[index] != EXCLUSION_NONE && count++ < limit)
            add_function(report, &table, exclusions, index);
    }
    report_note_more(report, count, limit, NULL);
    report_write_table(report, &table);
}

// On one line, however long, so that it can be copied.
static void write_flag(struct report *report, const char *list, const char *const *words,
                       size_t count)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:.,+-";
    struct writer joined = {0};

    for (size_t index = 0; index < count; index++)
        write_format(&joined, "%s%s", index ? "," : "", words[index]);

    const char *text = writer_text(&joined), *quote = text[strspn(text, plain)] ? "'" : "";

    if (count > 0)
        write_format(report->out, "  -finstrument-functions-exclude-%s-list=%s%s%s\n", list, quote,
                     text, quote);
    writer_finish(&joined);
}

static void write_flags(struct report *report, const struct exclusions *exclusions,
                        struct saving saving)
{
    const char *time =
        exclusions->call_cost_ns > 0
            ? report_format(report, " and about %s", cost_of(exclusions, saving.calls).text)
            : "";

    report_remark(report,
                  "With gcc's -finstrument-functions, these flags leave out %s %s, and save %s "
                  "calls (%s)%s:",
                  readable_count(saving.functions).text,
                  plural(saving.functions, "function", "functions"),
                  readable_count(saving.calls).text,
                  readable_share(saving.calls, report->summary.calls).text, time);
    write_character(report->out, '\n');
    write_flag(report, "file", exclusions->files.items, exclusions->files.count);
    write_flag(report, "function", exclusions->names.items, exclusions->names.count);
    report_remark(report, "gcc matches substrings. The flags spare every other function in "
                          "this profile, but may catch some that did not run.");
}

static void write_advice(struct report *report, const struct exclusions *exclusions,
                         struct saving blocked)
{
    if (exclusions->tiny_ns == 0)
        report_paragraph(report, "",
                         "This profile has no times, so functions were chosen by their "
                         "calls alone: check that they are small.");
    report_paragraph(report, "",
                     "clang and cprof-cc have no such flags. There, name the functions in "
                     "CPROF_EXCLUDE, set CPROF_THROTTLE=1, or give them "
                     "__attribute__((no_instrument_function)).");
    if (blocked.functions > 0)
        report_paragraph(report, "! ",
                         "No flag can leave out %s %s (%s calls) without one that is worth "
                         "keeping. Use one of those ways instead.",
                         readable_count(blocked.functions).text,
                         plural(blocked.functions, "function", "functions"),
                         readable_count(blocked.calls).text);
}

void view_exclude(struct report *report)
{
    struct exclusions exclusions;

    if (report->options->sort == SORT_DEFAULT)
        function_table_sort(&report->functions, report->profile, report->metric, SORT_CALLS);
    exclusions_build(&exclusions, report->profile, &report->functions);

    struct saving chosen = add_up(report, &exclusions, EXCLUSION_CHOSEN);
    struct saving blocked = add_up(report, &exclusions, EXCLUSION_BLOCKED);

    if (chosen.functions + blocked.functions == 0) {
        report_remark(report, "No function is both tiny and often called: there is nothing "
                              "to exclude.");
    } else {
        write_functions(report, &exclusions);
        if (chosen.functions > 0)
            write_flags(report, &exclusions, chosen);
        else
            write_character(report->out, '\n');
        write_advice(report, &exclusions, blocked);
    }
    exclusions_free(&exclusions);
}
