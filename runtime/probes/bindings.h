// Finds modules whose calls go round a library of wrappers, by where the loader has bound them.
//
// It takes none of the loader's locks, which another thread may hold for good. Any thread may call,
// with signals blocked.
#ifndef CPROF_PROBES_BINDINGS_H
#define CPROF_PROBES_BINDINGS_H

#include "runtime/probes/unseen.h"

enum { BINDINGS_REMEMBERED = 256 };

struct bindings {
    enum trace_probe probe;
    const char *const *wrapped;   // these two end with NULL; the heap's starts with malloc
    const char *const *unwrapped; // do the same job, but have no wrapper
    uintptr_t wrappers;           // an address in their library
    uintptr_t allocator;          // in the module that the heap's wrappers pass on to; else 0

    // The rest starts zeroed.
    bool is_busy;
    uint64_t due_ticks, work;
    // Modules that need no second look while their slots from `first` to `end` keep this hash.
    struct checked {
        const struct module *module;
        const uintptr_t *first, *end;
        uint64_t hash;
    } checked[BINDINGS_REMEMBERED];
};

// The process has a new trace.
void bindings_start(struct bindings *bindings, bool forked);

// Looks at the modules that are loaded now. The second does so only when that is due, and so
// may be called often.
void bindings_review(struct bindings *bindings);
void bindings_refresh(struct bindings *bindings);

#endif
