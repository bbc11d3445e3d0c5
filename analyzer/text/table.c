#include "analyzer/text/table.h"

#include "analyzer/base/amount.h"
#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "analyzer/encode/name_fitting.h"

#include <string.h>

enum { GAP = 2, LEAST_NAME_WIDTH = 16, LEAST_NOTE_WIDTH = 10, LEAST_WIDTH_AFTER_PREFIX = 8 };
enum { GREATEST_LEAD_WIDTH = 34, NAME_WIDTH_BESIDE_LEADS = 24 };

// A column of width 0 is left out.
struct printer {
    const struct table *table;
    struct writer *out;
    struct table_look look;
    int *widths;
    int name_width, note_width;
    struct fitted_name *names; // by row
    struct string_pool strings;
    int owed_spaces; // written only if text follows, so that no line ends in spaces
};

void style_begin(struct writer *out, enum style style, bool colour)
{
    static const char *const codes[] = {[STYLE_BOLD] = "\033[1m",
                                        [STYLE_FAINT] = "\033[2m",
                                        [STYLE_RED] = "\033[31m",
                                        [STYLE_YELLOW] = "\033[33m",
                                        [STYLE_GREEN] = "\033[32m"};

    if (colour && style != STYLE_PLAIN)
        write_string(out, codes[style]);
}

void style_end(struct writer *out, enum style style, bool colour)
{
    if (colour && style != STYLE_PLAIN)
        write_string(out, "\033[0m");
}

void table_add_row(struct table *table, struct table_row row)
{
    row.first_cell = table->cells.count;
    array_append(&table->rows, row);
}

void table_add_cell(struct table *table, const char *text)
{
    array_append(&table->cells, *text ? arena_copy_string(&table->arena, text) : "");
}

static const char *cell_at(const struct table *table, const struct table_row *row, size_t column)
{
    size_t end = row == &array_last(&table->rows) ? table->cells.count : row[1].first_cell;

    return row->first_cell + column < end ? table->cells.items[row->first_cell + column] : "";
}

static int width_of(const char *text)
{
    return text ? layout_width(text) : 0;
}

static int note_width_of(const struct table_row *row)
{
    return width_of(row->lead) + width_of(row->note);
}

static int prefix_width(const struct table_row *row)
{
    int width = 0;

    for (const char *next = row->prefix; next && *next != '\0'; next++)
        width += (*next & 0xc0) != 0x80; // a UTF-8 character's first byte
    return width;
}

static void widen(int *width, int wanted)
{
    *width = wanted > *width ? wanted : *width;
}

// A label may end in the place that the note gives too: "init (a.c:3)". Returns the rest.
static const char *without_note(struct string_pool *pool, const struct table_row *row)
{
    const char *close = row->name && row->note ? strrchr(row->name, ')') : NULL;
    size_t size = close ? strlen(row->note) : 0;

    if (!close || close[1] != '\0' || !ends_with(row->name, close, row->note) ||
        !ends_with(row->name, close - size, " ("))
        return row->name;
    return intern_bytes(pool, row->name, close - size - strlen(" (") - row->name);
}

// Returns the width that the notes need, for no name to be the worse for leaving them out.
static int choose_names(struct printer *printer, bool leaves_out_notes)
{
    int needed = 0;

    for (size_t index = 0; index < printer->table->rows.count; index++) {
        const struct table_row *row = &printer->table->rows.items[index];
        const char *name = leaves_out_notes ? without_note(&printer->strings, row) : row->name;

        printer->names[index].name = name && !row->is_remark ? name : "";
        if (name != row->name)
            widen(&needed, note_width_of(row));
    }
    return needed;
}

static void measure(struct printer *printer)
{
    const struct table *table = printer->table;

    for (size_t column = 0; column < table->column_count; column++)
        printer->widths[column] = width_of(table->columns[column].heading);
    printer->name_width = width_of(table->name_heading);
    printer->note_width = width_of(table->note_heading);
    array_each(row, &table->rows) {
        for (size_t column = 0; column < table->column_count; column++) {
            if (table->columns[column].heading)
                widen(&printer->widths[column], (int)strlen(cell_at(table, row, column)));
        }
        if (printer->name_width < printer->look.width)
            widen(&printer->name_width,
                  prefix_width(row) + width_of(printer->names[row - table->rows.items].name));
        widen(&printer->note_width, note_width_of(row));
    }
}

// Drops a column more dispensable than `least`. Returns the room gained: 0 if there is none.
static int drop_column(struct printer *printer, int least)
{
    int *chosen = NULL, greatest = least;

    for (size_t column = 0; column < printer->table->column_count; column++) {
        if (printer->widths[column] && printer->table->columns[column].dispensability > greatest) {
            greatest = printer->table->columns[column].dispensability;
            chosen = &printer->widths[column];
        }
    }
    if (!chosen)
        return 0;

    int gained = *chosen + GAP;

    *chosen = 0;
    return gained;
}

static int width_of_leads(const struct table *table)
{
    int width = 0;

    array_each(row, &table->rows) {
        if (row->lead)
            widen(&width, note_width_of(row));
    }
    return (int)amount_min(width, GREATEST_LEAD_WIDTH);
}

static void fit(struct printer *printer)
{
    int room = printer->look.width, leads = width_of_leads(printer->table);
    int least_name = (int)amount_min(printer->name_width, LEAST_NAME_WIDTH);

    for (size_t column = 0; column < printer->table->column_count; column++)
        room -= printer->widths[column] ? printer->widths[column] + GAP : 0;
    if (room < printer->name_width + GAP + printer->note_width)
        room += drop_column(printer, TABLE_DROP_FIRST - 1);
    for (int gained;
         room < leads + GAP + (int)amount_min(printer->name_width, NAME_WIDTH_BESIDE_LEADS) &&
         leads > 0 && (gained = drop_column(printer, TABLE_BEFORE_LEADS - 1));)
        room += gained;
    for (int gained; room < least_name && (gained = drop_column(printer, 0));)
        room += gained;

    // The note gets what the names leave, and at least two fifths if it has use for that.
    int64_t note_room =
        amount_max(room - GAP - printer->name_width, amount_max(room * 2 / 5, LEAST_NOTE_WIDTH));

    note_room = amount_max(note_room, amount_min(leads, room - GAP - least_name));
    printer->note_width = (int)amount_min(printer->note_width, note_room);
    if (room - GAP - printer->note_width < least_name)
        printer->note_width = 0;
    room -= printer->note_width ? GAP + printer->note_width : 0;
    printer->name_width = (int)amount_min(printer->name_width, room);
}

static int room_for_name(const struct printer *printer, const struct table_row *row)
{
    return (int)amount_max(printer->name_width - prefix_width(row), LEAST_WIDTH_AFTER_PREFIX);
}

static void lay_out(struct printer *printer)
{
    const struct table *table = printer->table;
    int note_width = choose_names(printer, true);

    measure(printer);
    if (printer->look.full_names)
        return;
    fit(printer);
    if (printer->note_width < note_width) {
        choose_names(printer, false);
        measure(printer);
        fit(printer);
    }
    for (size_t index = 0; index < table->rows.count; index++)
        printer->names[index].room = room_for_name(printer, &table->rows.items[index]);
    if (!table->has_plain_names)
        fit_names(printer->names, table->rows.count, table->has_stacks ? FIT_STACKS : FIT_FUNCTIONS,
                  &printer->strings);
}

static void begin_text(struct printer *printer, enum style style)
{
    write_spaces(printer->out, printer->owed_spaces);
    printer->owed_spaces = 0;
    style_begin(printer->out, style, printer->look.colour);
}

static void write_cell(struct printer *printer, const char *text, int width, enum style style)
{
    if (width == 0)
        return;
    printer->owed_spaces += width - (int)strlen(text);
    if (*text) {
        begin_text(printer, style);
        write_string(printer->out, text);
        style_end(printer->out, style, printer->look.colour);
    }
    printer->owed_spaces += GAP;
}

static void write_name(struct printer *printer, const struct table_row *row,
                       const struct fitted_name *name)
{
    int used = prefix_width(row);

    if (used) {
        begin_text(printer, STYLE_FAINT);
        write_string(printer->out, row->prefix);
        style_end(printer->out, STYLE_FAINT, printer->look.colour);
    }
    if (*row->name) {
        begin_text(printer, row->name_style);
        if (printer->look.full_names)
            write_visible(printer->out, name->name);
        else
            used += write_fitted(printer->out, name->text ?: name->name,
                                 room_for_name(printer, row), KEEP_START);
        style_end(printer->out, row->name_style, printer->look.colour);
    }
    printer->owed_spaces += (int)amount_max(printer->name_width - used, 0) + GAP;
}

static void write_remark(struct printer *printer, const struct table_row *row)
{
    int used = printer->owed_spaces + prefix_width(row);

    // It moves left, below the figures, before it loses its end.
    printer->owed_spaces -= (int)amount_clamp(used + width_of(row->name) - printer->look.width, 0,
                                              printer->owed_spaces);
    printer->owed_spaces = printer->table->remark_column ?: printer->owed_spaces;
    used = printer->owed_spaces + prefix_width(row);
    begin_text(printer, row->name_style);
    write_string(printer->out, row->prefix ?: "");
    if (printer->look.full_names)
        write_visible(printer->out, row->name);
    else
        write_fitted(printer->out, row->name, printer->look.width - used, KEEP_START);
    style_end(printer->out, row->name_style, printer->look.colour);
}

static void write_note(struct printer *printer, const struct table_row *row, enum style style)
{
    const char *note = row->note;
    int used = 0, lead = width_of(row->lead);

    if (printer->note_width == 0)
        return;
    // Without its lead, the note would be taken for the function's own place.
    if (note && *note &&
        (lead == 0 || lead + amount_min(width_of(note), LEAST_NOTE_WIDTH) <= printer->note_width)) {
        begin_text(printer, style);
        write_string(printer->out, row->lead ?: "");
        used = lead + write_fitted(printer->out, note, printer->note_width - lead, KEEP_END);
        style_end(printer->out, style, printer->look.colour);
    }
    printer->owed_spaces += printer->note_width - used + GAP;
}

static void end_row(struct printer *printer, const struct table_row *row,
                    const struct fitted_name *name, enum style note_style)
{
    if (row->name && printer->look.full_names)
        write_note(printer, row, note_style);
    if (row->name && row->is_remark)
        write_remark(printer, row);
    else if (row->name)
        write_name(printer, row, name);
    if (row->name && !printer->look.full_names)
        write_note(printer, row, note_style);
    write_character(printer->out, '\n');
    printer->owed_spaces = 0;
}

void table_finish(struct table *table, struct writer *out, struct table_look look)
{
    struct printer printer = {.table = table,
                              .out = out,
                              .look = look,
                              .widths = memory_allocate(table->column_count, sizeof(int)),
                              .names = memory_allocate(table->rows.count, sizeof *printer.names)};
    struct table_row headings = {
        .name = table->name_heading, .note = table->note_heading, .name_style = STYLE_BOLD};

    lay_out(&printer);
    for (size_t column = 0; column < table->column_count; column++)
        write_cell(&printer, table->columns[column].heading, printer.widths[column], STYLE_BOLD);
    end_row(&printer, &headings, &(struct fitted_name){.name = headings.name}, STYLE_BOLD);
    array_each(row, &table->rows) {
        if (out->error)
            break;
        for (size_t column = 0; column < table->column_count; column++)
            write_cell(&printer, cell_at(table, row, column), printer.widths[column],
                       row->figure_style);
        end_row(&printer, row, &printer.names[row - table->rows.items], STYLE_FAINT);
    }
    string_pool_free(&printer.strings);
    free(printer.names);
    free(printer.widths);
    array_free(&table->rows);
    array_free(&table->cells);
    arena_free(&table->arena);
}
