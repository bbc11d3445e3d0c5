// Functions whose equal code a linker has folded into one (--icf), as opposed to mere aliases.
#ifndef CPROF_SYMBOLS_FOLDING_H
#define CPROF_SYMBOLS_FOLDING_H

#include "analyzer/elf/demangle.h"
#include "analyzer/symbols/binary.h"

// If the code of the preferred `entry` is that of several functions, gives `names` the names and
// signatures of all, and returns true. Code without hooks is not looked at.
bool folding_name(struct binary *binary, const struct table_entry *entry,
                  struct readable_name *names);

void folding_free(struct definitions *definitions);

#endif
