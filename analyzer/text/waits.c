// Waiting: the header's lines on it, and the default view's list of the longest waits.
#include "analyzer/text/view.h"

enum { LEAST_PERCENT = 1 };

void report_write_waiting(struct report *report)
{
    int64_t preempted_ns = report->waits.preempted_ns;

    if (report_has_waiting(report))
        report_paragraph(
            report, "Waiting   ", "%s%s", readable_duration(report->summary.total_wait_ns).text,
            report->waits.lacks_stacks ? ", on no known stack"
                                       : report_words(report, " in the functions below", ""));
    if (preempted_ns > 0)
        report_paragraph(report, "Preempted ",
                         "The machine was busy: threads waited %s for a processor",
                         readable_duration(preempted_ns).text);
}

static const struct function *function_at(const struct report *report, uint32_t path)
{
    return &report->profile->functions.items[report->profile->paths.items[path].function];
}

static void add_wait(struct report *report, struct table *table, const struct wait_row *row)
{
    const struct function *function = function_at(report, row->path);
    const struct path *call = &report->profile->paths.items[row->path];

    table_add_row(table, row_with_place((struct table_row){.name = report_stack(report, row->path)},
                                        report_own_site(report, call->parent, call->site)));
    table_add_cell(table, report_wait(report, function, row->ns).text);
    table_add_cell(table, readable_share(row->ns, report->waits.active_ns).text);
    if (!report->is_light)
        table_add_cell(table, report_calls(report, function, row->calls).text);
}

// Returns whether it wrote a note.
static bool note_jumping_callee(struct report *report, uint32_t caller)
{
    const struct profile *profile = report->profile;

    for (uint32_t path = caller + 1; path < profile->paths.count; path++) {
        if (profile->paths.items[path].parent == caller && function_at(report, path)->jumps_out) {
            report_note(report, "The waiting in %s includes any after the tail call of %s.",
                        report_short_name(report, function_at(report, caller)),
                        report_short_name(report, function_at(report, path)));
            return true;
        }
    }
    return false;
}

static void add_waits(struct report *report, struct table *table)
{
    const struct wait_table *waits = &report->waits;
    struct overview_rows *counts = &report->overview[OVERVIEW_WAITS];
    size_t limit = report_limit(report, counts->most, SIZE_MAX);
    int64_t least_ns = report->options->limit ? 0 : waits->active_ns / 100 * LEAST_PERCENT;
    bool *chosen = mark_chosen_functions(report), has_note = false;
    int64_t rest = 0, rest_ns = 0;

    array_each(row, &waits->rows) {
        if (!chosen[report->profile->paths.items[row->path].function])
            continue;
        if (table->rows.count < limit && (table->rows.count == 0 || row->ns >= least_ns)) {
            add_wait(report, table, row);
            has_note = has_note || note_jumping_callee(report, row->path);
        } else {
            rest++;
            amount_add(&rest_ns, row->ns);
        }
    }
    counts->shown = table->rows.count;
    counts->left_out = report->is_brief ? rest : 0;
    if (rest > 0 && rest_ns >= least_ns && !report->is_brief)
        report_note(report, "%s more %s %s (%s).", readable_count(rest).text,
                    plural(rest, "stack has", "stacks have"), readable_duration(rest_ns).text,
                    readable_share(rest_ns, waits->active_ns).text);
    free(chosen);
}

static void note_idle_threads(struct report *report)
{
    const struct wait_table *waits = &report->waits;

    report_note(
        report, "%s idle %s waited %s%s, most of all in %s.",
        readable_count(waits->idle_threads).text, plural(waits->idle_threads, "thread", "threads"),
        readable_duration(waits->idle_ns).text, plural(waits->idle_threads, "", " together"),
        report_short_name(report, &report->profile->functions.items[waits->idle_function]));
    if (!report->is_brief)
        report_write_notes(report);
}

void write_longest_waits(struct report *report)
{
    const struct table_column columns[] = {
        {"Wait", 0}, {"%", 0}, {report_stack_calls_heading(report), 1}};
    struct table table = table_of(columns, "Longest waits, and their callers", "Called at");

    if (report->waits.lacks_stacks)
        return;
    table.has_stacks = true;
    if (waiting_is_notable(report->waits.active_ns, report->summary.total_cpu_ns))
        add_waits(report, &table);
    if (table.rows.count > 0)
        report_write_table(report, &table);
    if (report->waits.idle_threads > 0 && !report->options->function && !report->is_cramped)
        note_idle_threads(report);
}
