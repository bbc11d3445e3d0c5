// The versions of a function that `target_clones` makes for several processors: `sum.avx2` and
// `sum.default`, between which `sum.resolver` chooses. Only the resolver shows that a suffix is
// one.
#ifndef CPROF_SYMBOLS_TARGET_CLONES_H
#define CPROF_SYMBOLS_TARGET_CLONES_H

#include "analyzer/symbols/binary.h"

// Makes each version's name that of its function, and the first version stand for the others. The
// table must have been finished, and not yet asked by name.
void target_clones_join(struct symbol_table *table);

// The entry that stands for the versions which the resolver at `address` chooses from, or NULL.
const struct table_entry *target_clones_of(const struct symbol_table *table, uint64_t address);

#endif
