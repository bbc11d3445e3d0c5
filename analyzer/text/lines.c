// The source lines that cost the most.
#include "analyzer/views/lines.h"
#include "analyzer/text/view.h"

enum { USUAL_LINES = 20, NOTABLE_PERCENT = 5 };

static void note_unplaced(struct report *report, const struct hot_lines *lines)
{
    bool is_clocked = report->shows_durations;

    if (lines->rows.count == 0 && !is_clocked)
        report_note(report, "%s has a source line.",
                    metric_is_event(report->metric) || metric_is_time(report->metric)
                        ? "No sample"
                        : "Nothing measured");
    else if (lines->unplaced > 0)
        report_note(report, "%s (%s) %s", report_value(report, NULL, lines->unplaced).text,
                    report_share(report, lines->unplaced).text,
                    is_clocked && !report->is_brief
                        ? "has no line: clocked calls do not show where a function spent "
                          "its own time. cprof run --light does."
                        : "has no line.");
}

// A clocked time has the marks of the function that most of it was measured in.
static struct readable marked_value(struct report *report, const struct hot_line *line)
{
    int64_t value = line->self[report->metric];

    if (!report->shows_durations || line->greatest_part.value == 0)
        return report_value(report, NULL, value);

    const struct function_table *functions = &report->functions;
    struct function_row row = functions->rows[functions->row_of[line->greatest_part.function]];

    row.doubt_ns = row_is_doubtful(&row, report->metric) ? INT64_MAX : 0;
    row.self[report->metric] = value;
    return report_self(report, &row);
}

static void write_lines(struct report *report, struct overview_rows *counts, bool notes_rest)
{
    struct table_column columns[] = {{report_self_heading(report), 0}, {"%", 0}, {NULL, 1}};
    struct table table = table_of(columns, "In function", "Hot line");
    size_t limit = report_limit(report, counts->most, SIZE_MAX);
    bool *chosen = mark_chosen_functions(report);
    int64_t rest = 0, rest_value = 0;
    // Clocked calls put only libraries' time on lines, so the default view has just the notable.
    int64_t least = !notes_rest && report->shows_durations
                        ? amount_max(report->whole / 100 * NOTABLE_PERCENT, 1)
                        : INT64_MIN;
    struct hot_lines lines = own_hot_lines_of(
        report_own_lines(report),
        (struct line_request){report->metric, report->options->sort, chosen,
                              .keeps_library_lines = report->options->shows_inlined});

    counts->left_out = 0;
    array_each(line, &lines.rows) {
        int64_t self = line->self[report->metric];

        if (table.rows.count == limit || self < least || report_is_small(report, self)) {
            counts->left_out += self >= least && !report_is_small(report, self);
            rest++;
            amount_add(&rest_value, self);
            continue;
        }

        struct table_row row =
            report_row(report, &report->profile->functions.items[line->function], self);

        row.note = report_source(report, line->source, NONE);
        table_add_row(&table, row);
        table_add_cell(&table, marked_value(report, line).text);
        table_add_cell(&table, report_share(report, self).text);
        if (line->in_libraries > 0) {
            columns[2].heading = "In libraries";
            table_add_cell(&table, report_value(report, NULL, line->in_libraries).text);
        }
    }
    counts->shown = table.rows.count;
    if (notes_rest)
        report_note_rest(report, rest, "line", "lines", rest_value);
    if (notes_rest || (report->shows_durations && table.rows.count > 0))
        note_unplaced(report, &lines);
    if (notes_rest || table.rows.count > 0)
        report_write_table(report, &table);
    array_free(&lines.rows);
    free(chosen);
}

void write_hot_lines(struct report *report)
{
    write_lines(report, &report->overview[OVERVIEW_LINES], false);
}

void view_lines(struct report *report)
{
    write_lines(report, &(struct overview_rows){.most = USUAL_LINES}, true);
}
