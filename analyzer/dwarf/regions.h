// The functions into which compilers outline OpenMP's regions and tasks.
#ifndef CPROF_DWARF_REGIONS_H
#define CPROF_DWARF_REGIONS_H

#include "analyzer/dwarf/declarations.h"

// Where the compiler's suffix begins in the name or symbol of such a function; NULL for any other.
// What comes before is the function that it is written in, but for clang's tasks and old versions.
const char *region_suffix(const char *name);

// The function that the region is written in, or NULL. `*has_instances` is set if that is a
// template, and the region may be from another of its instances.
const struct declaration *region_host(struct debug_info *info, const struct declaration *region,
                                      bool *has_instances);

#endif
