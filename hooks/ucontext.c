// Tells the runtime of a stack switch before it happens, so that any thread may resume the stack.
//
// Only in the shared library. Without these, a switch is noticed at the thread's next hook.
#include <ucontext.h>

#include "hooks/next.h"
#include "runtime/entry/fibers.h"
#include "runtime/os/attributes.h"

enum { SWAP, SET, KINDS };

static struct next nexts[KINDS] = {
    [SWAP] = {.name = "swapcontext"}, [SET] = {.name = "setcontext"}};

EXPORT int swapcontext(ucontext_t *restrict from, const ucontext_t *restrict to)
{
    int (*real)(ucontext_t *, const ucontext_t *) = find_next(&nexts[SWAP]);
    struct ticket ticket = fibers_leave(true);
    int result = real(from, to);

    fibers_return(ticket);
    return result;
}

EXPORT int setcontext(const ucontext_t *to)
{
    int (*real)(const ucontext_t *) = find_next(&nexts[SET]);

    fibers_leave(false);
    return real(to);
}

FIND_NEXT_AT_START(nexts, KINDS)
