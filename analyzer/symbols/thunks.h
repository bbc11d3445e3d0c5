// C++ thunks, through which a virtual call adjusts `this` or its result. Some pass the call on to
// their function; into others the compiler copies it.
#ifndef CPROF_SYMBOLS_THUNKS_H
#define CPROF_SYMBOLS_THUNKS_H

#include "analyzer/symbols/binary.h"

// The symbol of a thunk's function, in the binary's arena.
char *thunk_function_symbol(struct binary *binary, const struct table_entry *thunk);

// The preferred entry of a thunk's function, which is no thunk; or NULL.
const struct table_entry *thunk_function(struct binary *binary, const struct table_entry *thunk);

// If `entry` is a thunk that holds a copy without hooks of a function that has them, that function.
const struct table_entry *thunk_unhooked_copy(struct binary *binary,
                                              const struct table_entry *entry);

#endif
