// One compilation unit of a DWARF file.
#ifndef CPROF_DWARF_UNIT_H
#define CPROF_DWARF_UNIT_H

#include "analyzer/dwarf/dwarf_file.h"

struct unit {
    struct dwarf_file *file;
    uint64_t root; // the offsets of its first entry, and just past its last
    uint64_t end;
    uint16_t version;
    uint16_t address_size;
    uint16_t offset_size;
    const char *directory;
    bool from_gcc;
    bool has_optimising_option; // which only gcc records

    uint64_t base_address;
    uint64_t addresses_base;
    uint64_t range_lists_base;
    uint64_t location_lists_base;
    uint64_t split_ranges_base; // DWARF 4

    // With split DWARF, this unit is a skeleton that keeps the lines and addresses.
    const char *split_name;
    uint64_t split_id;
    struct dwarf_file *split; // once it has been found
    uint64_t split_root;

    struct line_table *lines;
    struct scope_tree *scopes;
};

// The file that holds the entries below the unit's root.
static inline struct dwarf_file *unit_entries(const struct unit *unit)
{
    return unit->split ? unit->split : unit->file;
}

#endif
