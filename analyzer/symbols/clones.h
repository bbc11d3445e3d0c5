// Decides which function a compiler's clone or cold part was made from.
#ifndef CPROF_SYMBOLS_CLONES_H
#define CPROF_SYMBOLS_CLONES_H

#include "analyzer/dwarf/debug_info.h"
#include "analyzer/elf/symbol_table.h"

// The preferred entry that stands for a clone's function: the original or, where only clones were
// kept, the first of them.
const struct table_entry *find_original(struct symbol_table *table, struct debug_info *info,
                                        const struct table_entry *entry);

#endif
