// Shell-style patterns on the names of functions and modules.
#ifndef CPROF_OS_PATTERNS_H
#define CPROF_OS_PATTERNS_H

#include "runtime/os/text.h"

// `patterns` is a list with commas between; each may use *, ? and [...], and matches a whole name.
bool patterns_match(const char *patterns, const char *name);

// A symbol without a clone's suffix or a version. For a thunk, that of its function.
void patterns_plain_symbol(struct text *name, const char *symbol);

// The scopes and name of a C++ symbol, "db::Table::scan", as far as they can be read without a
// demangler: template arguments or an operator end it, as "<" or "operator". False if not C++.
bool patterns_scoped_name(struct text *name, const char *symbol);

#endif
