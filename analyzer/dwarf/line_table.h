// One unit's source files, and the line of each address.
#ifndef CPROF_DWARF_LINE_TABLE_H
#define CPROF_DWARF_LINE_TABLE_H

#include "analyzer/base/arena.h"
#include "analyzer/dwarf/source.h"
#include "analyzer/dwarf/unit.h"

struct line_row {
    uint64_t address;
    uint32_t file; // for line_table_source
    uint32_t line : 31;
    uint32_t is_statement : 1;
};

// Never NULL: a missing or damaged table is empty. Paths go in `arena`.
struct line_table *line_table_read(const struct unit *unit, struct arena *arena);
void line_table_free(struct line_table *table);

// The path of a file by its number in the unit, or NULL.
const char *line_table_file(const struct line_table *table, uint64_t number);

// Only clang records checksums, and only in DWARF 5.
void line_table_visit_checksums(const struct line_table *table, checksum_visitor *visit,
                                void *context);

// Several rows may share an address. The last describes its instruction; at the start of a
// function, the first is the function's opening line.
enum row_choice { FIRST_ROW, LAST_ROW };

// The row that covers `address`, or NULL.
const struct line_row *line_table_row(const struct line_table *table, uint64_t address,
                                      enum row_choice choice);

// The row after `row` in its sequence, or NULL.
const struct line_row *line_table_next(const struct line_table *table, const struct line_row *row);

// `row` may be NULL. `function_file`, where the code's function is defined, settles a file number
// that libdwarf leaves in doubt; it may be NULL too.
struct source_line line_table_source(const struct line_table *table, const struct line_row *row,
                                     const char *function_file);

#endif
