// The compilation units of a DWARF file. Listing them reads only each one's root entry; the lines
// and scopes of a unit are read when an address first falls in it.
#ifndef CPROF_DWARF_UNIT_LIST_H
#define CPROF_DWARF_UNIT_LIST_H

#include "analyzer/dwarf/unit.h"
#include "analyzer/elf/locate.h"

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

#endif
