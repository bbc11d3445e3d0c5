// Short spellings of types, for people to read: `const char *`, `std::vector<...> &`.
#ifndef CPROF_DWARF_TYPE_NAMES_H
#define CPROF_DWARF_TYPE_NAMES_H

#include "analyzer/base/writer.h"
#include "analyzer/dwarf/entries.h"

// Of the type of a parameter, or of a function's result. `out` must be in memory.
void write_type_name(struct writer *out, struct entry owner);

#endif
