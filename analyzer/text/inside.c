#include "analyzer/text/inside.h"

#include "analyzer/views/inside.h"

#include <stdio.h>

enum { USUAL_ROWS = 12, INDENT = 2, COLUMNS_FOR_EACH_LEVEL = 8 };

static struct readable roughly(bool is_approximate, struct readable figure)
{
    return is_approximate ? with_sign('~', figure) : figure;
}

static struct readable extra_of(const struct inside_row *row)
{
    int64_t extra = inside_extra(row);

    return extra == 0 ? readable_duration(0)
                      : with_sign(extra > 0 ? '+' : '-', readable_duration(llabs(extra)));
}

static struct readable wait_of(int64_t ns)
{
    return ns > 0 ? readable_duration(ns) : (struct readable){""};
}

// "1,200", "2.5" or "0.003".
static struct readable mean_calls(double calls)
{
    struct readable text = {"<0.001"};

    if (calls >= 100 || calls == (double)(int64_t)calls)
        return readable_count(amount_round(calls));
    if (calls >= 0.001)
        snprintf(text.text, sizeof text.text, "%.*g", calls < 1 ? 2 : 3, calls);
    return text;
}

static const char *name_of(const struct report *report, const struct inside_row *row)
{
    static const char *const names[] = {[INSIDE_SELF] = "(self)",
                                        [INSIDE_STACKLESS] = "(no stack)",
                                        [INSIDE_MISSING] = "(events are missing)"};

    return row->kind == INSIDE_FUNCTION
               ? report_name(report, &report->profile->functions.items[row->function])
               : names[row->kind];
}

// `level` counts the rows shown above it, and `skipped` those left out just above it.
static const char *prefix_of(struct report *report, uint32_t level, uint32_t skipped)
{
    uint32_t most = report->options->width / COLUMNS_FOR_EACH_LEVEL;

    return report_format(report, "%*s%s%s", (int)(level < most ? level : most) * INDENT, "",
                         level > most ? report_format(report, "[%u] ", level + 1) : "",
                         skipped > 0 ? report_format(report, "(%u more) > ", skipped) : "");
}

static void add_row(struct report *report, struct table *table, const struct inside *inside,
                    const struct inside_row *row, const char *prefix)
{
    bool is_function = row->kind == INSIDE_FUNCTION,
         has_typical = is_function || row->kind == INSIDE_SELF;
    bool has_calls = is_function && !report->profile->functions.items[row->function].is_inlined;
    bool is_cut = is_function && report->profile->functions.items[row->function].jumps_out;
    bool is_rough = inside->is_approximate && row->parent != NONE &&
                    (!is_function || row->typical_ns > 0 || row->typical_calls > 0);

    table_add_row(table, (struct table_row){.prefix = prefix,
                                            .name = name_of(report, row),
                                            .name_style = is_function ? STYLE_PLAIN : STYLE_FAINT});
    table_add_cell(table, has_typical ? roughly(is_rough, extra_of(row)).text : "");
    table_add_cell(table, report_call_duration(report, row->ns, is_cut, false).text);
    table_add_cell(table,
                   has_typical ? roughly(is_rough, readable_duration(row->typical_ns)).text : "");
    table_add_cell(table, has_calls ? readable_count(row->calls).text : "");
    table_add_cell(table, has_calls ? roughly(is_rough, mean_calls(row->typical_calls)).text : "");
    table_add_cell(table, wait_of(row->blocked_ns).text);
    table_add_cell(table, wait_of(row->preempted_ns).text);
}

static void add_rows(struct report *report, struct table *table, const struct inside *inside)
{
    bool *chosen =
        report->options->excerpt.call == 0 ? inside_choose_rows(inside, USUAL_ROWS) : NULL;
    // By row: how many of those above it are shown, and how many are left out since the last.
    struct place {
        uint32_t level, skipped;
    } *places = memory_allocate(inside->rows.count, sizeof *places);
    size_t depth = report->options->depth ?: SIZE_MAX;
    bool has_deep = false;

    for (size_t index = 0; index < inside->rows.count; index++) {
        const struct inside_row *row = &inside->rows.items[index];

        if (row->parent != NONE) {
            struct place above = places[row->parent];

            places[index] = !chosen || chosen[row->parent]
                                ? (struct place){above.level + 1, 0}
                                : (struct place){above.level, above.skipped + 1};
        }
        has_deep |= row->depth >= depth;
        if (row->depth < depth && (!chosen || chosen[index]))
            add_row(report, table, inside, row,
                    prefix_of(report, places[index].level, places[index].skipped));
    }
    if (has_deep)
        report_note(report, "Branches end at --depth %zu.", depth);
    free(places);
    free(chosen);
}

static bool is_first_time(bool applies, bool *was_written)
{
    return applies && !*was_written && (*was_written = true);
}

static void add_notes(struct report *report, const struct inside *inside,
                      const struct slow_call *call, struct inside_notes *written)
{
    bool lacks_events = false;

    array_each(row, &inside->rows)
        lacks_events |= row->kind == INSIDE_MISSING;
    if (call->ignored_ns > 0)
        report_note(report, "--ignore leaves %s of this call out.",
                    readable_duration(call->ignored_ns).text);
    if (is_first_time(lacks_events, &written->of_missing_events))
        report_note(report,
                    "Where events are missing, any function may have run: the other rows have "
                    "only the rest of the call.");
    if (is_first_time(inside->is_thinned, &written->of_thinning))
        report_note(report, "Calls that the timeline did not keep are not counted here, and their "
                            "time is in the self time of the call around them.");
    if (is_first_time(inside->is_approximate, &written->of_approximation))
        report_note(report, "~ here marks a rough figure: what is typical comes from the totals of "
                            "all calls, of which the timeline shows only a part.");
    if (is_first_time(inside->is_recursive, &written->of_recursion))
        report_note(report,
                    "Recursion is folded: the first row has the function's nested calls too. "
                    "Only outermost calls are compared.");
}

void write_inside(struct report *report, const struct slow_call *call, size_t number,
                  int64_t median_ns, struct inside_notes *written)
{
    struct inside inside;

    inside_build(&inside, report->profile, call, median_ns);

    bool has_functions = false;

    array_each(row, &inside.rows)
        has_functions |= row->kind == INSIDE_FUNCTION && row->parent != NONE && row->ns > 0;
    if (call->is_sampled && call->samples == 0 && !has_functions) {
        report_remark(report,
                      "No sample fell in call %zu. Without --light, even a short call has a "
                      "tree.",
                      number);
        inside_free(&inside);
        return;
    }

    const struct inside_row *root = inside.rows.items;
    const struct table_column columns[] = {
        {inside.has_typical ? "Extra" : NULL, 0},
        {"Took", 0},
        {inside.has_typical ? "Typical" : NULL, 4},
        {inside.has_calls ? "Calls" : NULL, 1},
        {inside.has_calls && inside.has_typical ? "Typical calls" : NULL, 5},
        {root->blocked_ns > 0 ? "Blocked" : NULL, 2},
        {root->preempted_ns > 0 ? "Preempted" : NULL, 3}};
    struct table table = table_of(columns, "Function", NULL);
    const char *source = !call->is_sampled
                             ? ""
                             : report_format(report, " (%s %s)", readable_count(call->samples).text,
                                             plural(call->samples, "sample", "samples"));

    if (inside.has_typical)
        report_remark(report, "Inside call %zu%s, beside the mean of %s other %s:", number, source,
                      readable_count(inside.typical_count).text,
                      plural(inside.typical_count, "call", "calls"));
    else
        report_remark(report, "Inside call %zu%s, with no typical call to set it against:", number,
                      source);
    add_rows(report, &table, &inside);
    add_notes(report, &inside, call, written);
    report_write_table(report, &table);
    inside_free(&inside);
}
