// Columns of figures, then a name and a note, fitted to a width. Names and notes are raw.
#ifndef CPROF_TEXT_TABLE_H
#define CPROF_TEXT_TABLE_H

#include "analyzer/base/arena.h"
#include "analyzer/base/writer.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_RED, STYLE_YELLOW, STYLE_GREEN };

// A column this dispensable goes as soon as any name or note would be shortened.
enum { TABLE_DROP_FIRST = 100 };

// One at least this dispensable goes before a note that has a lead is shortened.
enum { TABLE_BEFORE_LEADS = 4 };

struct table_column {
    const char *heading; // NULL leaves the column out
    int dispensability;  // a narrow terminal loses the greatest first, and never those of 0
};

struct table_row {
    const char *prefix; // before the name: safe characters of one column each; or NULL
    const char *name;   // NULL for an empty line
    const char *note;   // or NULL
    const char *lead;   // ASCII before the note, and never shortened: "62% from "; or NULL
    enum style figure_style, name_style;
    bool is_remark;    // its name is plain text that moves no column, and may run to the line's end
    size_t first_cell; // set by table_add_row
};

struct table {
    const struct table_column *columns;
    size_t column_count;
    const char *name_heading, *note_heading;
    bool has_plain_names; // not functions': one that is too long just loses its end
    int remark_column;    // where remarks start; 0 for under the names
    bool has_stacks; // several functions to a name: likewise, but different ones stay different

    ARRAY(struct table_row) rows;
    ARRAY(const char *) cells;
    struct arena arena;
};

// An empty table. `array` holds its columns, and must last as long as it.
#define table_of(array, name, note)                                                                \
    ((struct table){.columns = array,                                                              \
                    .column_count = COUNT_OF(array),                                               \
                    .name_heading = name,                                                          \
                    .note_heading = note})

struct table_look {
    int width;
    bool colour;
    bool full_names; // then the note comes before the name, which may run past the width
};

// The row's strings stay the caller's.
void table_add_row(struct table *table, struct table_row row);

// Copies ASCII text to the last row's next column. Columns that are left out take a cell too.
void table_add_cell(struct table *table, const char *text);

// Also frees the table.
void table_finish(struct table *table, struct writer *out, struct table_look look);

// Around text in that style; these write nothing without colour.
void style_begin(struct writer *out, enum style style, bool colour);
void style_end(struct writer *out, enum style style, bool colour);

#endif
