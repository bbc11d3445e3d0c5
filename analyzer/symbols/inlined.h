// Names from DWARF, for functions that have no symbol.
#ifndef CPROF_SYMBOLS_INLINED_H
#define CPROF_SYMBOLS_INLINED_H

#include "analyzer/symbols/symbols.h"

// The function of an inlined frame. It has no address.
struct symbol binary_inlined_function(struct binary *binary, const struct inline_frame *frame);

// The rest is for the other files of this folder.

// With its scopes. DWARF does not number lambdas: "main::{lambda}::operator()".
const char *declared_name(struct binary *binary, const struct declaration *function);

// "solve [OpenMP]", if `name` is that of a region's outlined function; else NULL. `region` may be
// NULL.
const char *region_name(struct binary *binary, const char *name, const struct declaration *region);

#endif
