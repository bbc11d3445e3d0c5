// A comparison for people: the headline, what changed with its likely cause, and the gates.
#include "analyzer/encode/name_fitting.h"
#include "analyzer/export/diff_format.h"
#include "analyzer/text/view.h"
#include "analyzer/views/waits.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MOST_NAMES_LISTED = 5, LISTED_NAME_WIDTH = 40 };

// A shift of the references that is worth a word.
#define NOTABLE_DRIFT 0.05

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

// Goes after a mean.
static const char *each_of(const struct comparison *comparison)
{
    return !comparison->knows_noise ? "" : comparison->command_count > 1 ? " a suite" : " a run";
}

static void write_headline(struct report *report, const struct comparison *comparison,
                           const char *label, uint32_t metric, const struct change *change)
{
    const char *each = each_of(comparison);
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

// A comparison of CPU times would otherwise hide that the program now waits more.
static void write_waiting(struct report *report, const struct comparison *comparison)
{
    int64_t cpu_ns = amount_round(comparison->stacks.items[0].total.values[SIDE_OLD]);
    int64_t waits[SIDE_COUNT];

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (!profile_has_metric(comparison->profiles[side], METRIC_WAIT))
            return;
        waits[side] = amount_round(
            runs_mean_of(&comparison->runs[side], comparison->profiles[side], METRIC_WAIT));
    }
    if (waiting_is_notable(llabs(waits[SIDE_NEW] - waits[SIDE_OLD]), cpu_ns))
        report_paragraph(report, "Waiting   ", "%s -> %s%s; --metric wait compares it",
                         readable_duration(waits[SIDE_OLD]).text,
                         readable_duration(waits[SIDE_NEW]).text, each_of(comparison));
}

static void write_partial_calls(struct report *report, const struct comparison *comparison)
{
    struct change calls = comparison_partial_calls(comparison);

    if (comparison->profiles[SIDE_OLD]->lacks_some_calls ||
        comparison->profiles[SIDE_NEW]->lacks_some_calls)
        report_paragraph(report, "          ",
                         "Those are only of the functions whose calls are known after the filters");
    else if (change_delta(&calls) != 0)
        report_paragraph(report, "          ", "and at least %s -> %s into code without hooks",
                         readable_mean(comparison, METRIC_CALLS, calls.values[SIDE_OLD]).text,
                         readable_mean(comparison, METRIC_CALLS, calls.values[SIDE_NEW]).text);
}

static void write_noise(struct report *report, const struct comparison *comparison)
{
    const struct drift *drift = &comparison->drift;

    if (!compared_metric(comparison, comparison->metric)->is_noisy)
        return;
    if (!comparison->knows_noise && comparison->is_sampled && metric_holds_cpu(comparison->metric))
        report_paragraph(report, "Noise     ",
                         "That of sampling is allowed for. With one run a side the machine's is "
                         "unknown, so any change but those in calls may be chance. To tell, give a "
                         "directory of several runs for each side.");
    else if (!comparison->knows_noise)
        report_paragraph(
            report, "Noise     ",
            "Unknown: with one run a side, any change but those in calls may be chance. To "
            "tell, give a directory of several runs for each side.");
    else if (!metric_follows_speed(comparison->metric))
        report_paragraph(report, "Noise     ", "Measured from the runs.");
    else if (drift->is_interleaved)
        report_paragraph(report, "Noise     ", "Measured from the runs, which took turns.");
    else
        report_paragraph(
            report, "Noise     ",
            "Measured from the runs. They did not take turns, so %+.0f%% to %+.0f%% of the "
            "whole may be "
            "the machine's drift. Alternate old and new runs to see smaller changes.",
            100 * expm1(drift->lowest), 100 * expm1(drift->highest));
    if (fabs(drift->typical) >= NOTABLE_DRIFT)
        report_paragraph(
            report, "Speed     ",
            "Functions whose calls did not change typically moved by %+.0f%%: the machine, "
            "or a change to the whole build.",
            100 * expm1(drift->typical));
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
        write_waiting(report, comparison);
    } else if (comparison->metric != METRIC_CALLS) {
        const char *name = compared_metric(comparison, comparison->metric)->name;
        char *label = report_format(report, "%c%-8s ", toupper(name[0]), name + 1);

        write_headline(report, comparison, label, comparison->metric,
                       &comparison->stacks.items[0].total);
    }
    if (!comparison->lacks_hooks)
        write_headline(report, comparison, "Calls     ", METRIC_CALLS, &comparison->calls);
    write_partial_calls(report, comparison);
    write_noise(report, comparison);
    write_warnings(report->out, comparison->warnings.items, comparison->warnings.count,
                   "Warning   ", report->options->width);
}

static bool is_new(const struct compared_function *row)
{
    return row->presence == PRESENCE_NEW;
}

static bool has_vanished(const struct compared_function *row)
{
    return row->presence == PRESENCE_VANISHED;
}

static bool has_other_parameters(const struct compared_function *row)
{
    return row->sides[SIDE_OLD] && row->sides[SIDE_NEW] &&
           strcmp(row->sides[SIDE_OLD]->signature, row->sides[SIDE_NEW]->signature) != 0;
}

static void write_list(struct report *report, const struct comparison *comparison,
                       const char *label, const char *opening,
                       bool (*belongs)(const struct compared_function *))
{
    struct fitted_name listed[MOST_NAMES_LISTED];
    struct string_pool strings = {0};
    struct writer names = {0};
    int64_t count = 0;

    array_each(index, &comparison->ranking) {
        const struct compared_function *row = &comparison->functions.items[*index];

        if (!belongs(row) || count++ >= MOST_NAMES_LISTED)
            continue;
        listed[count - 1] = (struct fitted_name){
            .name = report_short_name(report, row->function),
            .room = report->options->full_names ? INT32_MAX : LISTED_NAME_WIDTH};
    }
    fit_names(listed, amount_min(count, MOST_NAMES_LISTED), FIT_FUNCTIONS, &strings);
    for (int64_t index = 0; index < count && index < MOST_NAMES_LISTED; index++)
        write_format(&names, "%s%s", index > 0 ? ", " : "", listed[index].text);
    string_pool_free(&strings);
    if (count > MOST_NAMES_LISTED)
        write_format(&names, " and %s more", readable_count(count - MOST_NAMES_LISTED).text);
    if (count > 0)
        report_paragraph(report, label, "%s%s", opening, writer_text(&names));
    writer_finish(&names);
}

void export_diff_text(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    struct report report = {.out = out, .options = options};

    write_header(&report, comparison);
    write_list(&report, comparison, "Added     ", "", is_new);
    write_list(&report, comparison, "Vanished  ", "", has_vanished);
    write_list(&report, comparison, "Signature ", "changed in ", has_other_parameters);
    write_diff_table(&report, comparison);
    if (comparison->gates.count > 0)
        write_character(out, '\n');
    array_each(result, &comparison->gates)
        write_paragraph(out, "Gate      ", result->sentence, options->width);
    arena_free(&report.arena);
}
