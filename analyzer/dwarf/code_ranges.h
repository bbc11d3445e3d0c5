// The addresses that a DWARF entry covers.
#ifndef CPROF_DWARF_CODE_RANGES_H
#define CPROF_DWARF_CODE_RANGES_H

#include "analyzer/dwarf/unit.h"

// The address that an attribute holds or indexes; 0 if there is none.
uint64_t attribute_address(const struct unit *unit, struct attribute attribute);

// Adds the entry's ranges to `map`, apart from code that the linker discarded. Says whether there
// were any.
bool add_code_ranges(const struct unit *unit, Dwarf_Die entry, struct range_map *map,
                     uint32_t value);

#endif
