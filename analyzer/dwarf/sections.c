#include "analyzer/dwarf/sections.h"

enum { HEADER_SIZE = 16, ID_SIZE = 8, WORD = 4 };

const char *const section_names[SECTION_COUNT][2] = {
    [SECTION_NULL] = {"", ""},
    [SECTION_INFO] = {".debug_info", ".debug_info.dwo"},
    [SECTION_ABBREVIATIONS] = {".debug_abbrev", ".debug_abbrev.dwo"},
    [SECTION_STRINGS] = {".debug_str", ".debug_str.dwo"},
    [SECTION_STRING_OFFSETS] = {".debug_str_offsets", ".debug_str_offsets.dwo"},
    [SECTION_LINES] = {".debug_line", ".debug_line.dwo"},
    [SECTION_LINE_STRINGS] = {".debug_line_str", ".debug_line_str.dwo"},
    [SECTION_ADDRESSES] = {".debug_addr", ".debug_addr.dwo"},
    [SECTION_RANGES] = {".debug_ranges", ".debug_ranges.dwo"},
    [SECTION_RANGE_LISTS] = {".debug_rnglists", ".debug_rnglists.dwo"},
    [SECTION_LOCATIONS] = {".debug_loc", ".debug_loc.dwo"},
    [SECTION_LOCATION_LISTS] = {".debug_loclists", ".debug_loclists.dwo"},
};

// GNU's version 2 and DWARF 5 share these numbers, but for those of lists.
static enum debug_section section_of(uint64_t column, bool is_standard)
{
    switch (column) {
    case 1:
        return SECTION_INFO;
    case 3:
        return SECTION_ABBREVIATIONS;
    case 4:
        return SECTION_LINES;
    case 5:
        return is_standard ? SECTION_LOCATION_LISTS : SECTION_LOCATIONS;
    case 6:
        return SECTION_STRING_OFFSETS;
    default:
        return column == 8 && is_standard ? SECTION_RANGE_LISTS : SECTION_NULL;
    }
}

static uint64_t word(const struct elf_file *elf, const uint8_t *words, uint64_t index)
{
    return elf_file_integer(elf, words + WORD * index, WORD);
}

// From 1; 0 if there is none. `ids` is an open hash table, and each slot's row follows it.
static uint64_t row_of(const struct elf_file *elf, const uint8_t *ids, uint64_t slots, uint64_t id)
{
    for (uint64_t tries = 0; tries < slots; tries++) {
        uint64_t slot = (id + tries * (id >> 32 | 1)) & (slots - 1);
        uint64_t row = word(elf, ids + ID_SIZE * slots, slot);
        if (row == 0 || elf_file_integer(elf, ids + ID_SIZE * slot, ID_SIZE) == id)
            return row;
    }
    return 0;
}

// Leaves the sections of any file but a package as they are.
static bool narrow_to_unit(struct elf_file *elf, uint64_t unit_id, enum debug_section first,
                           enum debug_section end, struct bytes sections[SECTION_COUNT])
{
    struct bytes index = elf_file_contents(elf, elf_file_section(elf, ".debug_cu_index"));
    if (index.size < HEADER_SIZE)
        return index.size == 0;
    uint64_t columns = word(elf, index.data, 1), rows = word(elf, index.data, 2);
    uint64_t slots = word(elf, index.data, 3), start = HEADER_SIZE + (ID_SIZE + WORD) * slots;
    if (start > index.size || columns > (index.size - start) / WORD / (2 * rows + 1))
        return false;

    // A row of headings, then a row of offsets for each unit, then a row of sizes for each.
    const uint8_t *table = index.data + start;
    uint64_t row = row_of(elf, index.data + HEADER_SIZE, slots, unit_id);
    if (row == 0 || row > rows)
        return false;
    for (uint64_t column = 0; column < columns; column++) {
        enum debug_section kind =
            section_of(word(elf, table, column), word(elf, index.data, 0) != 2);
        uint64_t offset = word(elf, table, row * columns + column);
        uint64_t size = word(elf, table, (rows + row) * columns + column);
        if (kind < first || kind >= end)
            continue;
        if (offset + size > sections[kind].size)
            return false;
        sections[kind] = (struct bytes){size ? sections[kind].data + offset : NULL, size};
    }
    return true;
}

static bool find_some(struct elf_file *elf, const uint64_t *split_id, enum debug_section first,
                      enum debug_section end, struct bytes sections[SECTION_COUNT])
{
    for (enum debug_section i = first; i < end; i++)
        sections[i] =
            elf_file_contents(elf, elf_file_section(elf, section_names[i][split_id != NULL]));
    return !split_id || narrow_to_unit(elf, *split_id, first, end, sections);
}

bool sections_find(struct elf_file *elf, const uint64_t *split_id,
                   struct bytes sections[SECTION_COUNT])
{
    return find_some(elf, split_id, SECTION_INFO, SECTION_LOCATIONS, sections);
}

bool sections_find_locations(struct elf_file *elf, const uint64_t *split_id,
                             struct bytes sections[SECTION_COUNT])
{
    return find_some(elf, split_id, SECTION_LOCATIONS, SECTION_COUNT, sections);
}
