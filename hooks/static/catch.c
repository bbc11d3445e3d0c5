// libcprof_catch.o: as ../catch.c, for a module that has the C++ library linked into it. cprof-cc
// adds it, and has the linker send the module's calls of __cxa_begin_catch here.
#include "hooks/export.h"
#include "runtime/hot/caller.h"

typedef void *catcher(void *exception);

// Both weak: a static C program has no C++ library, and a program may wrap the function itself.
extern catcher __real___cxa_begin_catch __attribute__((weak));
catcher __wrap___cxa_begin_catch __attribute__((weak));

void *__wrap___cxa_begin_catch(void *exception)
{
    struct caller caller = CALLER();

    cprof_hook_catch(&caller);
    return __real___cxa_begin_catch(exception);
}
