// Functions whose equal code a linker has folded into one (--icf), as opposed to mere aliases.
//
// Names at one address are all shown if each has a definition in DWARF, or if one is a destructor
// that clang made an alias of its base class's. An `alias` attribute, or the variants of one
// constructor, give one name. Without DWARF an alias cannot be told, so all but weak C names count.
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
