#include "analyzer/dwarf/line_table.h"

#include <string.h>

#include "analyzer/elf/locate.h"

#define FILE_ZERO_OR_ONE UINT32_MAX

// Rows of contiguous code, in order of address.
struct sequence {
    size_t first;
    size_t end;
};

struct file_checksum {
    const char *file, *md5;
};

struct line_table {
    ARRAY(const char *) files;
    ARRAY(struct file_checksum) checksums;
    ARRAY(struct line_row) rows;
    ARRAY(struct sequence) sequences;
    struct range_map addresses;
};

// Directory 0 is where the compiler ran, and the others may be relative to it.
static const char *directory_path(const struct unit *unit, Dwarf_Line_Context context,
                                  Dwarf_Unsigned number, struct arena *arena)
{
    const char *path;
    if ((number == 0 && unit->directory) ||
        dwarf_srclines_include_dir_data(context, (Dwarf_Signed)number, &path, NULL) != DW_DLV_OK)
        return unit->directory;
    return number == 0 ? path : path_join(arena, directory_path(unit, context, 0, arena), path);
}

// An assembler gives zeroes to the files that lack a checksum, if others have one.
static void add_checksum(struct line_table *table, const char *file, const Dwarf_Form_Data16 *md5,
                         struct arena *arena)
{
    struct bytes bytes = {(const uint8_t *)md5, sizeof *md5};
    if (memcmp(md5, &(Dwarf_Form_Data16){0}, sizeof *md5) != 0)
        array_append(&table->checksums,
                     (struct file_checksum){file, hexadecimal(arena, bytes, bytes.size)});
}

static void read_files(struct line_table *table, const struct unit *unit,
                       Dwarf_Line_Context context, struct arena *arena)
{
    Dwarf_Signed first, count, end;
    if (dwarf_srclines_files_indexes(context, &first, &count, &end, NULL) != DW_DLV_OK)
        return;
    for (Dwarf_Signed number = 0; number < end; number++) {
        const char *name, *path = NULL;
        Dwarf_Unsigned directory, time, size;
        Dwarf_Form_Data16 *checksum = NULL;
        if (number >= first &&
            dwarf_srclines_files_data_b(context, number, &name, &directory, &time, &size, &checksum,
                                        NULL) == DW_DLV_OK &&
            name)
            path = path_join(arena, directory_path(unit, context, directory, arena), name);
        array_append(&table->files, path);
        if (path && checksum)
            add_checksum(table, path, checksum, arena);
    }
}

static void end_sequence(struct line_table *table, const struct unit *unit, size_t first,
                         uint64_t end)
{
    // Code that the linker discarded starts at 0, but may be long enough to reach real code.
    if (first == table->rows.count ||
        !elf_file_is_code(unit->file->elf, table->rows.items[first].address)) {
        table->rows.count = first;
        return;
    }
    size_t index = array_append(&table->sequences, (struct sequence){first, table->rows.count});
    range_map_add(&table->addresses, table->rows.items[first].address, end, (uint32_t)index);
}

// libdwarf reports some rows that begin an epilogue as ending their sequence.
static bool ends_sequence(Dwarf_Line row)
{
    Dwarf_Bool ends, prologue_end, epilogue_begin;
    Dwarf_Unsigned instruction_set, discriminator;
    return dwarf_lineendsequence(row, &ends, NULL) == DW_DLV_OK && ends &&
           dwarf_prologue_end_etc(row, &prologue_end, &epilogue_begin, &instruction_set,
                                  &discriminator, NULL) == DW_DLV_OK &&
           !epilogue_begin;
}

// `initial_file` replaces file 0 until a sequence names another.
static void read_rows(struct line_table *table, const struct unit *unit, Dwarf_Line_Context context,
                      uint32_t initial_file)
{
    Dwarf_Line *rows;
    Dwarf_Signed count;
    if (dwarf_srclines_from_linecontext(context, &rows, &count, NULL) != DW_DLV_OK)
        return;
    size_t first = 0;
    bool file_named = false;
    for (Dwarf_Signed i = 0; i < count; i++) {
        Dwarf_Addr address;
        Dwarf_Unsigned file, line;
        Dwarf_Bool is_statement;
        if (dwarf_lineaddr(rows[i], &address, NULL) != DW_DLV_OK ||
            dwarf_linebeginstatement(rows[i], &is_statement, NULL) != DW_DLV_OK ||
            dwarf_line_srcfileno(rows[i], &file, NULL) != DW_DLV_OK ||
            dwarf_lineno(rows[i], &line, NULL) != DW_DLV_OK)
            return;
        if (ends_sequence(rows[i])) {
            end_sequence(table, unit, first, address);
            first = table->rows.count;
            file_named = false;
            continue;
        }
        file_named |= file != 0;
        array_append(&table->rows,
                     (struct line_row){address, file_named ? (uint32_t)file : initial_file,
                                       (uint32_t)line, is_statement != 0});
    }
}

// What it means when libdwarf says that a sequence starts in file 0. Where that is libdwarf's own
// mistake for 1, gcc always meant 1, but clang also names file 0 on purpose.
static uint32_t initial_file_of(const struct unit *unit, Dwarf_Unsigned version)
{
    if (!LIBDWARF_STARTS_IN_FILE_ZERO || version < 5)
        return 0;
    return unit->from_gcc ? 1 : FILE_ZERO_OR_ONE;
}

struct line_table *line_table_read(const struct unit *unit, struct arena *arena)
{
    struct line_table *table = memory_allocate(1, sizeof *table);
    Dwarf_Die root = dwarf_file_entry(unit->file, unit->root);
    if (!root)
        return table;
    Dwarf_Unsigned version;
    Dwarf_Small table_count;
    Dwarf_Line_Context context;
    if (dwarf_srclines_b(root, &version, &table_count, &context, NULL) == DW_DLV_OK) {
        read_files(table, unit, context, arena);
        read_rows(table, unit, context, initial_file_of(unit, version));
        dwarf_srclines_dealloc_b(context);
    }
    dwarf_dealloc_die(root);
    range_map_finish(&table->addresses, FIRST_ADDED_WINS);
    return table;
}

void line_table_free(struct line_table *table)
{
    if (!table)
        return;
    array_free(&table->files);
    array_free(&table->checksums);
    array_free(&table->rows);
    array_free(&table->sequences);
    range_map_free(&table->addresses);
    free(table);
}

const char *line_table_file(const struct line_table *table, uint64_t number)
{
    return number < table->files.count ? table->files.items[number] : NULL;
}

void line_table_visit_checksums(const struct line_table *table, checksum_visitor *visit,
                                void *context)
{
    array_each(checksum, &table->checksums)
        visit(context, checksum->file, checksum->md5);
}

const struct line_row *line_table_row(const struct line_table *table, uint64_t address,
                                      enum row_choice choice)
{
    uint32_t index = range_map_find(&table->addresses, address);
    if (index == RANGE_ABSENT)
        return NULL;
    size_t first = table->sequences.items[index].first;
    size_t low = first, high = table->sequences.items[index].end;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (table->rows.items[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    while (choice == FIRST_ROW && low > first && table->rows.items[low - 1].address == address)
        low--;
    return &table->rows.items[low];
}

const struct line_row *line_table_next(const struct line_table *table, const struct line_row *row)
{
    uint32_t index = range_map_find(&table->addresses, row->address);
    size_t next = (size_t)(row - table->rows.items) + 1;
    return index != RANGE_ABSENT && next < table->sequences.items[index].end ? row + 1 : NULL;
}

struct source_line line_table_source(const struct line_table *table, const struct line_row *row,
                                     const char *function_file)
{
    if (!row)
        return (struct source_line){0};
    uint32_t number = row->file;
    if (number == FILE_ZERO_OR_ONE) {
        const char *one = line_table_file(table, 1);
        number = one && function_file && strcmp(one, function_file) == 0 ? 1 : 0;
    }
    return (struct source_line){line_table_file(table, number), row->line};
}
