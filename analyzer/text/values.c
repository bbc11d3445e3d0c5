// A watched function's durations by the values of its arguments, and which of them explains most.
#include "analyzer/views/values.h"

#include "analyzer/text/timeline.h"
#include "analyzer/text/watches.h"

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

static bool explains_some(const struct parameter_values *parameter)
{
    return !parameter->is_result && percent_explained(parameter) >= LEAST_PERCENT_EXPLAINED;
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

// The longest duration that the doubt of the overhead removed covers, or -1.
static int64_t longest_in_doubt(const struct distribution *row)
{
    int64_t ns = -1;

    for (const struct duration_bin *bin = row->bins; bin && bin <= row->last_bin; bin++)
        ns = bin->is_doubtful ? bin->greatest_ns : ns;
    return ns;
}

static void write_groups(struct report *report, const struct parameter_values *parameter,
                         const struct distribution *row, struct seen *seen)
{
    static const struct table_column columns[] = {{"Calls", 0},  {"Total", 1}, {"%", 3},
                                                  {"Median", 0}, {"p99", 2},   {"Max", 4}};
    struct table table = table_of(columns, parameter->is_result ? "Result" : "Value", NULL);
    bool is_cut = row->sums->has_cut_calls;
    int64_t doubt_ns = longest_in_doubt(row);

    table.has_plain_names = true;
    if (parameter->is_result)
        report_remark(report, "By result (%s):", parameter->type);
    else if (!parameter->is_judged && !explains_some(parameter))
        report_remark(report, "By %s (%s):", parameter->name, parameter->type);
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
        table_add_cell(
            &table, at_least(group->is_partial || is_cut, readable_duration(group->sum_ns)).text);
        table_add_cell(&table, readable_share(group->sum_ns, parameter->sum_ns).text);
        for (size_t index = 0; index < COUNT_OF(durations); index++)
            table_add_cell(&table, report_call_duration(report, durations[index], is_cut,
                                                        durations[index] <= doubt_ns)
                                       .text);
        seen->partial_values |= group->is_partial;
    }
    report_write_table(report, &table);
}

static const char *verdict_on(struct report *report, const struct distribution *row,
                              const struct function_values *values)
{
    const struct parameter_values *best = values->parameters.items;

    if (!best && row->figures.calls <= row->sums->open_calls)
        return " None has ended; --view slowest shows those that are open.";
    if (!best || best->is_result)
        return row->watch->lacks_values == 0 ? " It has no arguments." : "";
    if (explains_some(best))
        return report_format(report, " The argument %s best explains the time: %d%% of its spread.",
                             best->name, percent_explained(best));
    array_each(parameter, &values->parameters) {
        if (!parameter->is_result && !parameter->is_judged)
            return report_format(report,
                                 " No argument is seen to explain the time, but too few calls "
                                 "share a known value of %s to tell.",
                                 parameter->name);
    }
    return " No argument explains the time; --view slowest shows the calls that stand out.";
}

// Open calls have no values yet, and one of several inputs may have none at all.
static const char *reach_of(struct report *report, const struct distribution *row,
                            const struct function_values *values)
{
    int64_t calls = 0;

    array_each(parameter, &values->parameters)
        calls = amount_max(calls, parameter->calls);
    return calls > 0 && calls < row->figures.calls
               ? report_format(report, " The values are those of %s of these calls.",
                               readable_count(calls).text)
               : "";
}

static void write_verdict(struct report *report, const struct distribution *row,
                          const struct function_values *values)
{
    report_remark(report, "%s: %s %s, median %s, p99 %s.%s%s",
                  report_name(report, &report->profile->functions.items[row->figures.index]),
                  readable_count(row->figures.calls).text,
                  plural(row->figures.calls, "call", "calls"),
                  report_percentile(report, row, 50).text, report_percentile(report, row, 99).text,
                  reach_of(report, row, values), verdict_on(report, row, values));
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
            seen->unknown_values |= value_group_is_unknown(group);
        if (parameter->groups.count > 1 || first->kind == VALUES_RANGE)
            write_groups(report, parameter, row, seen);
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
        report_note(report, "? is a value that cannot be known: it was optimised away, its type is "
                            "not shown, or the call ended by an exception, a jump or a tail call.");
    report_note_lacking_values(report, &durations);
    report_note_cut_functions(report, &durations);
    report_write_notes(report);
    duration_table_free(&durations);
}
