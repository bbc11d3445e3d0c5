// Readable names for symbols: C++ and Rust through libiberty, and gfortran's module procedures.
#ifndef CPROF_ELF_DEMANGLE_H
#define CPROF_ELF_DEMANGLE_H

#include "analyzer/base/arena.h"

struct readable_name {
    const char *name;      // without return type, parameters or ABI tags
    const char *signature; // in full
};

// Both strings are in `arena`, or are `symbol` itself if it is not mangled, is damaged, or would
// take unreasonable time or memory. Uses ITIMER_VIRTUAL and its signal until it returns, so no
// other thread may be running.
struct readable_name demangle(struct arena *arena, const char *symbol);

#endif
