#include "hooks/next.h"

#include <dlfcn.h>
#include <stddef.h>

#include "runtime/code/code.h"

// Only a static libc lets its start-up code's names be seen.
extern void __libc_setup_tls(void) __attribute__((weak));

void *find_next(struct next *next)
{
    void *function = __atomic_load_n(&next->function, __ATOMIC_RELAXED);

    if (function == NULL && __libc_setup_tls == NULL) {
        function = dlsym(RTLD_NEXT, next->name);
        __atomic_store_n(&next->function, function, __ATOMIC_RELAXED);
    }
    return function;
}

bool is_wrapper_first(const char *name)
{
    return __libc_setup_tls != NULL || code_is_runtime((uintptr_t)dlsym(RTLD_DEFAULT, name));
}

// Where libc comes before this library, the wrappers are never called and have no next. Few others
// wrap fexecve, so it shows which comes first.
void find_next_early(struct next *nexts, unsigned count)
{
    if (__libc_setup_tls != NULL || !is_wrapper_first("fexecve"))
        return;
    for (unsigned i = 0; i < count; i++)
        find_next(&nexts[i]);
}
