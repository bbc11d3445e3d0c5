// Tells the runtime that a C++ exception has been caught, so that the calls it left end there.
//
// Only in the shared library: a static C++ library has no next. See static/catch.c.
#include <stddef.h>

#include "hooks/wrap/lookup.h"
#include "runtime/entry/nonlocal_exits.h"

typedef void *catcher(void *exception);

WRAPPER catcher __cxa_begin_catch;
extern void __cxa_end_catch(void) __attribute__((weak));

static const char name[] = "__cxa_begin_catch";
static catcher *next;

// A lookup that fails calls malloc, so there is none unless the program has a C++ library.
__attribute__((constructor)) static void prepare(void)
{
    if (__cxa_end_catch != NULL)
        next = (catcher *)lookup_next(name);
}

void *__cxa_begin_catch(void *exception)
{
    struct caller caller = CALLER();

    nonlocal_exit_at_catch(&caller);
    return (next != NULL ? next
                         : (catcher *)lookup_for_caller(name, caller.return_address))(exception);
}
