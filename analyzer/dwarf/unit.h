// The compilation units of a DWARF file. Listing them reads only each one's root entry; the lines
// and scopes of a unit are read when an address first falls in it.
#ifndef CPROF_DWARF_UNIT_H
#define CPROF_DWARF_UNIT_H

#include "analyzer/dwarf/dwarf_file.h"
#include "analyzer/elf/locate.h"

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
    uint64_t split_ranges_base; // DWARF 4

    // With split DWARF, this unit is a skeleton that keeps the lines and addresses.
    const char *split_name;
    uint64_t split_id;
    struct dwarf_file *split; // once it has been found
    uint64_t split_root;

    struct line_table *lines;
    struct scope_tree *scopes;
};

struct unit_list {
    ARRAY(struct unit) units; // by offset
    struct range_map addresses;
};

// Stops at the first damaged unit. `file` may be NULL.
void unit_list_read(struct unit_list *list, struct dwarf_file *file);

// Also closes the split files. The lines and scopes are their readers' to free.
void unit_list_free(struct unit_list *list);

// The unit that holds an address or an entry, or NULL.
struct unit *unit_at_address(const struct unit_list *list, uint64_t address);
struct unit *unit_at_offset(const struct unit_list *list, uint64_t offset);

// Looks for the skeleton's .dwo file, and sets `split` if one has the right id.
void unit_open_split(struct unit *unit, struct arena *arena, const struct path_list *directories);

// The file that holds the entries below the unit's root.
static inline struct dwarf_file *unit_entries(const struct unit *unit)
{
    return unit->split ? unit->split : unit->file;
}

#endif
