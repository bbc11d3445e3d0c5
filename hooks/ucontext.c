// Tells the runtime of a stack switch before it happens, so that any thread may resume the stack.
//
// Only in the shared library. Without these, a switch is noticed at the thread's next hook.
#include <ucontext.h>

#include "hooks/export.h"
#include "hooks/next.h"
#include "runtime/core/fibers.h"

static void *next_swap, *next_set;

EXPORT int swapcontext(ucontext_t *restrict from, const ucontext_t *restrict to)
{
    int (*real)(ucontext_t *, const ucontext_t *) = find_next(&next_swap, "swapcontext");
    struct ticket ticket = fibers_leave(true);
    int result = real(from, to);

    fibers_return(ticket);
    return result;
}

EXPORT int setcontext(const ucontext_t *to)
{
    int (*real)(const ucontext_t *) = find_next(&next_set, "setcontext");

    fibers_leave(false);
    return real(to);
}

static int own_setcontext(const ucontext_t *to) __attribute__((alias("setcontext"), nothrow));

// A lookup takes the loader's lock and clears dlerror's text, so it cannot wait for the first
// switch. Where libc comes before this library, these are never called and have no next.
__attribute__((constructor)) static void find_real_functions(void)
{
    if (dlsym(RTLD_DEFAULT, "setcontext") != (void *)own_setcontext)
        return;
    find_next(&next_swap, "swapcontext");
    find_next(&next_set, "setcontext");
}
