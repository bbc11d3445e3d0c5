// Finds the libc function that a wrapper stands in front of.
#ifndef CPROF_HOOKS_NEXT_H
#define CPROF_HOOKS_NEXT_H

#include <dlfcn.h>
#include <stddef.h>

static inline void *find_next(void **cache, const char *name)
{
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);

    if (function == NULL) {
        function = dlsym(RTLD_NEXT, name);
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function;
}

#endif
