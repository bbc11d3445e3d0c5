// The table of a comparison's text report.
#include "analyzer/export/diff_format.h"
#include "analyzer/export/escape.h"
#include "analyzer/export/layout.h"

#include <stdio.h>
#include <string.h>

enum { DEFAULT_LIMIT = 20, GAP = 2, LEAST_NAME_WIDTH = 24 };

// A narrow terminal goes without them from the last up.
enum column { CAUSE, TOTAL, CALLS, RATIO, SELF, COLUMN_COUNT };

static const enum column column_order[] = {CAUSE, SELF, TOTAL, RATIO, CALLS};

struct cell {
    struct readable text;
    int direction; // 1 for a rise that is to be coloured, -1 for a fall
};

struct line {
    struct cell cells[COLUMN_COUNT];
    const struct compared_function *row; // NULL for the headings
};

struct table {
    struct writer *out;
    const struct comparison *comparison;
    const struct export_options *options;
    ARRAY(struct line) lines;
    int64_t hidden_changes, hidden_others;
    int widths[COLUMN_COUNT]; // 0 for a column that is left out
    int name_width;
    bool has_noise;
};

static struct cell cell_of(struct table *table, struct readable text, double delta,
                           enum verdict verdict)
{
    struct cell cell = {.text = text};

    if (verdict == VERDICT_NOISE && delta != 0) {
        snprintf(cell.text.text, sizeof cell.text.text, "~%.30s", text.text);
        table->has_noise = true;
    } else {
        cell.direction = COMPARE(delta, 0);
    }
    return cell;
}

static struct cell delta_cell(struct table *table, enum metric metric, const struct change *change)
{
    return cell_of(table, readable_delta(metric, change_delta(change)), change_delta(change),
                   change->verdict);
}

static void add_line(struct table *table, const struct compared_function *row)
{
    enum metric metric = table->comparison->metric;
    double own = (double)amount_round(row->own);
    struct line line = {
        .row = row,
        .cells[CAUSE] = cell_of(table, readable_delta(metric, own), own,
                                function_is_cause(row) ? VERDICT_SIGNIFICANT : VERDICT_NOISE),
        .cells[SELF] = delta_cell(table, metric, &row->self),
        .cells[TOTAL] = delta_cell(table, metric, &row->total),
        .cells[RATIO] = cell_of(table, readable_ratio(&row->total), change_delta(&row->total),
                                row->total.verdict),
        .cells[CALLS] = delta_cell(table, METRIC_CALLS, &row->calls),
    };

    array_append(&table->lines, line);
}

// Unless a limit was asked for, only what changed is listed.
static void add_lines(struct table *table)
{
    size_t limit = table->options->limit ? table->options->limit : DEFAULT_LIMIT;
    struct line headings = {.cells = {[CAUSE] = {{"Cause"}, 0},
                                      [SELF] = {{"Self"}, 0},
                                      [TOTAL] = {{"Total"}, 0},
                                      [RATIO] = {{"%"}, 0},
                                      [CALLS] = {{"Calls"}, 0}}};

    array_append(&table->lines, headings);
    array_each(index, &table->comparison->ranking) {
        const struct compared_function *row = &table->comparison->functions.items[*index];
        bool has_changed = function_verdict(row) >= VERDICT_UNKNOWN;

        if (!is_large_enough(table->comparison, row, table->options))
            continue;
        if (table->lines.count <= limit && (has_changed || table->options->limit))
            add_line(table, row);
        else
            ++*(has_changed ? &table->hidden_changes : &table->hidden_others);
    }
}

static void choose_widths(struct table *table)
{
    table->name_width = table->options->width;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        int width = 0;

        array_each(line, &table->lines)
            width = (int)amount_max(width, (int64_t)strlen(line->cells[column].text.text));
        if (column != CAUSE && table->name_width - width - GAP < LEAST_NAME_WIDTH)
            break;
        if (column == SELF && table->comparison->metric == METRIC_CALLS) // the same as CALLS
            break;
        table->widths[column] = width;
        table->name_width -= width + GAP;
    }
}

static int write_name(struct table *table, const struct function *function, int width)
{
    if (!table->options->full_names)
        return write_fitted_name(table->out, function->name, (int)amount_max(width, GAP + 1));
    write_visible(table->out, function->signature);
    return layout_width(function->signature);
}

// The name, and after it as much as there is room for of what it is and where.
static void write_place(struct table *table, const struct function *function, const char *remark,
                        struct source source, int width)
{
    char *note = source.file
                     ? memory_format("%s  %s:%u", remark, file_name_of(source.file), source.line)
                     : memory_copy_string(remark);

    if (!table->options->full_names && layout_width(note) > width * 2 / 3)
        note[(int)strlen(remark) > width * 2 / 3 ? 0 : strlen(remark)] = '\0';
    write_name(table, function, width - layout_width(note));
    write_visible(table->out, note);
    write_character(table->out, '\n');
    free(note);
}

static void write_function(struct table *table, const struct compared_function *row)
{
    static const char from[] = "  from ";
    const struct function *caller = calling_cause(table->comparison, row);
    const char *remark = !row->sides[SIDE_OLD]   ? " (new)"
                         : !row->sides[SIDE_NEW] ? " (vanished)"
                                                 : "";

    write_place(table, row->function, remark, row->function->source, table->name_width);
    if (!caller)
        return;
    write_spaces(table->out, table->options->width - table->name_width);
    write_string(table->out, from);
    write_place(table, caller, "", table->comparison->stacks.items[row->cause].site,
                table->name_width - (int)strlen(from));
}

static void write_line(struct table *table, const struct line *line)
{
    for (size_t index = 0; index < COUNT_OF(column_order); index++) {
        const struct cell *cell = &line->cells[column_order[index]];
        int width = table->widths[column_order[index]];
        bool is_coloured = table->options->colour && cell->direction != 0;

        if (width > 0)
            write_format(table->out, "%s%*s%s%*s",
                         !is_coloured          ? ""
                         : cell->direction > 0 ? "\033[31m"
                                               : "\033[32m",
                         width, cell->text.text, is_coloured ? "\033[0m" : "", GAP, "");
    }
    if (line->row)
        write_function(table, line->row);
    else
        write_string(table->out, "Function\n");
}

static void write_footer(struct table *table)
{
    int width = table->options->width;
    int64_t hidden = table->hidden_changes + table->hidden_others;

    write_character(table->out, '\n');
    write_paragraph(table->out, "Cause: ",
                    "the part of the change that starts in the function's own code, or in calls to "
                    "it that were added or removed; those come mostly from the line below it.",
                    width);
    if (table->has_noise)
        write_paragraph(table->out, "~ ", "Within the noise.", width);
    if (hidden > 0) {
        char *text = memory_format(
            "%s more %s, of which %s changed; --limit 0 shows all.", readable_count(hidden).text,
            plural(hidden, "function", "functions"), readable_count(table->hidden_changes).text);

        write_paragraph(table->out, "", text, width);
        free(text);
    }
}

void write_diff_table(struct writer *out, const struct comparison *comparison,
                      const struct export_options *options)
{
    struct table table = {.out = out, .comparison = comparison, .options = options};

    add_lines(&table);
    if (table.lines.count > 1) {
        choose_widths(&table);
        array_each(line, &table.lines)
            write_line(&table, line);
        write_footer(&table);
    } else {
        write_paragraph(out, "", "No significant change in any function; --limit 0 shows them all.",
                        options->width);
    }
    array_free(&table.lines);
}
