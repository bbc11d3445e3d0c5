// A comparison for people: the headline, what changed with its likely cause, and the gates.
#include "analyzer/export/diff_format.h"
#include "analyzer/export/diff_notes.h"
#include "analyzer/text/view.h"

#include <ctype.h>

static void write_side(struct report *report, const struct comparison *comparison,
                       const char *label, enum side side)
{
    int64_t runs = (int64_t)comparison->runs[side].list.count;
    const char *commands =
        comparison->command_count > 1
            ? report_format(report, "%zu commands, added up, such as ", comparison->command_count)
            : "";
    const char *text =
        report_format(report, "%s: %s %s of %s%s", comparison->labels[side],
                      readable_count(runs).text, plural(runs, "run", "runs"), commands,
                      comparison->profiles[side]->processes.items[0].command);

    write_labelled_line(report->out, label, text, report->options->width);
}

static void write_headline(struct report *report, const struct comparison *comparison,
                           const char *label, uint32_t metric, const struct change *change)
{
    const char *each = phrase_for_means(comparison);
    struct readable old = readable_mean(comparison, metric, change->values[SIDE_OLD]);
    struct readable new = readable_mean(comparison, metric, change->values[SIDE_NEW]);

    if (change->verdict == VERDICT_SAME) {
        report_paragraph(report, label, "%s%s on both sides", old.text, each);
        return;
    }
    report_paragraph(report, label, "%s -> %s%s: %s (%s)%s", old.text, new.text, each,
                     readable_delta(comparison, metric, change_delta(change)).text,
                     readable_ratio(change).text,
                     change->verdict == VERDICT_NOISE ? ", within the noise"
                     : comparison->knows_noise        ? ", significant"
                                                      : "");
}

static void write_notes(struct report *report, const struct comparison *comparison,
                        void (*add)(struct diff_notes *, const struct comparison *))
{
    struct diff_notes notes = {.options = report->options};

    add(&notes, comparison);
    array_each(note, &notes.list)
        write_paragraph(report->out, report_format(report, "%-10s", note->label), note->text,
                        report->options->width);
    diff_notes_free(&notes);
}

static void write_header(struct report *report, const struct comparison *comparison)
{
    write_side(report, comparison, "Old       ", SIDE_OLD);
    write_side(report, comparison, "New       ", SIDE_NEW);
    if (report->options->filters)
        report_paragraph(report, "Filters   ", "%s", report->options->filters);
    if (comparison->metric == METRIC_CPU) {
        write_headline(report, comparison, "CPU       ", METRIC_CPU,
                       &comparison->stacks.items[0].total);
    } else if (comparison->metric != METRIC_CALLS) {
        const char *name = compared_metric(comparison, comparison->metric)->name;
        char *label = report_format(report, "%c%-8s ", toupper(name[0]), name + 1);

        write_headline(report, comparison, label, comparison->metric,
                       &comparison->stacks.items[0].total);
    }
    write_notes(report, comparison, diff_notes_add_waiting);
    if (!comparison->lacks_hooks)
        write_headline(report, comparison, "Calls     ", METRIC_CALLS, &comparison->calls);
    write_notes(report, comparison, diff_notes_add_remarks);
    write_warnings(report->out, comparison->warnings.items, comparison->warnings.count,
                   "Warning   ", report->options->width);
}

void export_diff_text(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    struct report report = {.out = out, .options = options};

    write_header(&report, comparison);
    write_notes(&report, comparison, diff_notes_add_lists);
    write_diff_table(&report, comparison);
    if (comparison->gates.count > 0)
        write_character(out, '\n');
    array_each(result, &comparison->gates)
        write_paragraph(out, "Gate      ", result->sentence, options->width);
    arena_free(&report.arena);
}
