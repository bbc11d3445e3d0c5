// A .dwp package holds the sections of many .dwo files end to end, and an index of their parts.
#ifndef CPROF_DWARF_SECTIONS_H
#define CPROF_DWARF_SECTIONS_H

#include "analyzer/dwarf/dwarf_file.h"

// Narrows `sections` to one unit's parts. False if `elf` is a package without that unit, or its
// index is damaged. Any other file is left as it is.
bool package_select(struct elf_file *elf, uint64_t unit_id, struct bytes sections[SECTION_COUNT]);

#endif
