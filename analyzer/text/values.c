// A watched function's durations by the values of its arguments, and which of them explains most.
#include "analyzer/views/values.h"

#include "analyzer/text/timeline.h"
#include "analyzer/text/watches.h"

#include <string.h>

enum { USUAL_GROUPS = 12, USUAL_FUNCTIONS = 5, LEAST_PERCENT_EXPLAINED = 10 };

// What the notes at the end have to explain.
struct seen {
    bool partial_values, unknown_values;
};

static int percent_explained(const struct parameter_values *parameter)
{
    return (int)(100 * parameter->explains);
}

static const char *name_of(const struct parameter_values *parameter)
{
    return parameter->is_result ? "The result" : parameter->name;
}

static bool is_unknown(const struct value_group *group)
{
    return group->kind == VALUES_ONE && strcmp(group->least.text, "?") == 0;
}

static const char *label_of(struct report *report, const struct value_group *group)
{
    if (group->kind == VALUES_REST)
        return "(other values)";
    if (group->kind == VALUES_ONE || group->least.order == group->greatest.order)
        return report_format(report, "%s%s", group->least.text,
                             group->leaves_out ? " (earlier calls)" : "");
    return report_format(report, "%s to %s%s", group->least.text, group->greatest.text,
                         group->leaves_out ? " (the others)" : "");
}

static struct readable at_least(bool is_bound, struct readable figure)
{
    return is_bound ? with_sign('>', figure) : figure;
}

static void write_groups(struct report *report, const struct parameter_values *parameter,
                         const struct durations *sums, struct seen *seen)
{
    static const struct table_column columns[] = {{"Calls", 0},  {"Total", 1}, {"%", 3},
                                                  {"Median", 0}, {"p99", 2},   {"Max", 4}};
    struct table table = table_of(columns, parameter->is_result ? "Result" : "Value", NULL);

    table.has_plain_names = true;
    if (parameter->is_result)
        report_remark(report, "By result (%s):", parameter->type);
    else
        report_remark(report, "By %s (%s), which explains %d%%:", parameter->name, parameter->type,
                      percent_explained(parameter));
    array_each(group, &parameter->groups) {
        const int64_t durations[] = {group->median_ns, group->p99_ns, group->max_ns};

        table_add_row(&table,
                      (struct table_row){.name = label_of(report, group),
                                         .name_style = group->kind == VALUES_REST ? STYLE_FAINT
                                                                                  : STYLE_PLAIN});
        table_add_cell(&table, at_least(group->is_partial, readable_count(group->calls)).text);
        table_add_cell(&table, at_least(group->is_partial || sums->has_cut_calls,
                                        readable_duration(group->sum_ns))
                                   .text);
        table_add_cell(&table, readable_share(group->sum_ns, parameter->sum_ns).text);
        for (size_t index = 0; index < COUNT_OF(durations); index++)
            table_add_cell(
                &table,
                report_call_duration(report, durations[index], sums->has_cut_calls, false).text);
        seen->partial_values |= group->is_partial;
    }
    report_write_table(report, &table);
}

static void write_verdict(struct report *report, const struct distribution *row,
                          const struct function_values *values)
{
    const struct parameter_values *best = values->parameters.items;
    const char *verdict = "";

    if (best && !best->is_result && percent_explained(best) >= LEAST_PERCENT_EXPLAINED)
        verdict =
            report_format(report, " The argument %s best explains the time: %d%% of its spread.",
                          best->name, percent_explained(best));
    else if (best && !best->is_result)
        verdict = " No argument explains the time; --view slowest shows the calls that stand out.";
    else if (row->watch->lacks_values == 0)
        verdict = " It has no arguments.";
    report_remark(
        report, "%s: %s %s, median %s, p99 %s.%s",
        report_name(report, &report->profile->functions.items[row->figures.index]),
        readable_count(row->figures.calls).text, plural(row->figures.calls, "call", "calls"),
        report_percentile(report, row, 50).text, report_percentile(report, row, 99).text, verdict);
}

static void write_function(struct report *report, const struct distribution *row, struct seen *seen)
{
    struct function_values values;

    function_values_build(&values, report->profile, row->figures.index,
                          report_limit(report, USUAL_GROUPS, SIZE_MAX));
    write_verdict(report, row, &values);
    array_each(parameter, &values.parameters) {
        const struct value_group *first = parameter->groups.items;

        array_each(group, &parameter->groups)
            seen->unknown_values |= is_unknown(group);
        if (parameter->groups.count > 1 || first->kind == VALUES_RANGE)
            write_groups(report, parameter, row->sums, seen);
        else if (first->kind == VALUES_REST)
            report_remark(report, "%s (%s) had no value that was kept.", name_of(parameter),
                          parameter->type);
        else
            report_remark(report, "%s (%s) was always %s", name_of(parameter), parameter->type,
                          first->least.text);
    }
    function_values_free(&values);
}

void view_values(struct report *report)
{
    size_t most = report->options->function ? SIZE_MAX : USUAL_FUNCTIONS, count = 0;
    struct duration_table durations;
    struct seen seen = {0};

    begin_durations_view(report, &durations, SORT_TOTAL, false);
    array_each(row, &durations.rows) {
        if (row->watch && count++ < most)
            write_function(report, row, &seen);
    }
    if (count == 0)
        report_note(report, "No such call was watched.");
    if (count > most)
        report_note(report, "%s more watched %s less time; --function shows %s.",
                    readable_count(count - most).text,
                    plural(count - most, "function took", "functions took"),
                    plural(count - most, "it", "them"));
    if (seen.partial_values)
        report_note(report,
                    "> before a count: the value was not kept from the start, and its other "
                    "calls are in a range or among the other values.");
    if (seen.unknown_values)
        report_note(report, "? is a value that cannot be known: it was optimised away, or its type "
                            "is not shown.");
    report_note_lacking_values(report, &durations);
    report_note_cut_functions(report, &durations);
    report_write_notes(report);
    duration_table_free(&durations);
}
