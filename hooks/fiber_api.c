// The fiber functions of cprof.h.
#pragma GCC visibility push(default)
#include "cprof.h"
#pragma GCC visibility pop

#include "runtime/entry/fibers.h"

cprof_fiber *cprof_fiber_create(void)
{
    return (cprof_fiber *)fibers_create();
}

void cprof_fiber_switch(cprof_fiber *fiber)
{
    fibers_switch((struct stack *)fiber);
}

cprof_fiber *cprof_fiber_current(void)
{
    return (cprof_fiber *)fibers_current();
}

void cprof_fiber_destroy(cprof_fiber *fiber)
{
    fibers_destroy((struct stack *)fiber);
}
