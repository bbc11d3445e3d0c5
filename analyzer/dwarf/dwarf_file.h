// libdwarf on the sections of an elf_file, and the attributes of its entries.
//
// Every libdwarf call may pass NULL for its error: a failure is just a result other than DW_DLV_OK.
#ifndef CPROF_DWARF_DWARF_FILE_H
#define CPROF_DWARF_DWARF_FILE_H

#include "analyzer/dwarf/libdwarf_compat.h"
#include "analyzer/dwarf/sections.h"

struct dwarf_file {
    struct elf_file *elf;
    Dwarf_Debug debug;
    bool is_split;
    bool locations_were_sought;
    struct bytes sections[SECTION_COUNT];
    compat_interface interface;
};

// NULL if `elf` is NULL or has no usable DWARF. `elf` must outlast the result. `split_id` is as for
// sections_find.
struct dwarf_file *dwarf_file_open(struct elf_file *elf, const uint64_t *split_id);
void dwarf_file_close(struct dwarf_file *file);

// The entry at an offset, or NULL. Release it with dwarf_dealloc_die.
Dwarf_Die dwarf_file_entry(const struct dwarf_file *file, uint64_t offset);

// An attribute's value as it is stored: a constant, a flag, an offset, an address or an index.
struct attribute {
    Dwarf_Half form; // 0 if it is absent or damaged
    uint64_t value;
};

struct attribute entry_attribute(Dwarf_Die entry, Dwarf_Half name);

// NULL if it is absent, damaged or empty.
const char *entry_string(Dwarf_Die entry, Dwarf_Half name);

bool form_is_address_index(Dwarf_Half form);

#endif
