// Finds the libc function that a wrapper stands in front of.
#ifndef CPROF_HOOKS_NEXT_H
#define CPROF_HOOKS_NEXT_H

#include <stdbool.h>

// A program may define the same function itself, and a static libc may bring its own in.
#define WEAK_WRAPPER __attribute__((visibility("default"), weak))

struct next {
    const char *name;
    void *function; // NULL until it is found
};

// NULL in a wholly static program.
void *find_next(struct next *next);

// For a constructor: whether the program's calls of this name come straight to its wrapper.
bool is_wrapper_first(const char *name);

// For a constructor. A lookup takes the loader's lock and clears dlerror's text, so it cannot wait
// for a wrapper's first call, which may be in a signal handler or a forked child.
void find_next_early(struct next *nexts, unsigned count);

#define FIND_NEXT_AT_START(nexts, count)                                                           \
    __attribute__((constructor)) static void prepare(void)                                         \
    {                                                                                              \
        find_next_early(nexts, count);                                                             \
    }

#endif
