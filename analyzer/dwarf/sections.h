// Finds a file's DWARF sections. A .dwp package holds the sections of many .dwo files end to end,
// and an index of their parts.
#ifndef CPROF_DWARF_SECTIONS_H
#define CPROF_DWARF_SECTIONS_H

#include "analyzer/elf/elf_file.h"

enum debug_section {
    SECTION_NULL, // libdwarf follows ELF in skipping the first
    SECTION_INFO,
    SECTION_ABBREVIATIONS,
    SECTION_STRINGS,
    SECTION_STRING_OFFSETS,
    SECTION_LINES,
    SECTION_LINE_STRINGS,
    SECTION_ADDRESSES,
    SECTION_RANGES,
    SECTION_RANGE_LISTS,
    SECTION_LOCATIONS, // these two are large, and are read only on demand
    SECTION_LOCATION_LISTS,
    SECTION_COUNT,
};

// In an ordinary file, and in a split one.
extern const char *const section_names[SECTION_COUNT][2];

// Finds all but the locations. `split_id` is NULL, or that of the unit which is wanted from a .dwo
// file or a package. False if `elf` is a package without that unit, or its index is damaged.
bool sections_find(struct elf_file *elf, const uint64_t *split_id,
                   struct bytes sections[SECTION_COUNT]);

// Likewise for the two sections of locations. Call it once for a file.
bool sections_find_locations(struct elf_file *elf, const uint64_t *split_id,
                             struct bytes sections[SECTION_COUNT]);

#endif
