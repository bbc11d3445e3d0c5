// Ends the calls that a longjmp or an exception has left, at the moment that it does.
//
// The next hook would find them dead too, but they would get all the time until then. Any thread or
// signal handler may call these. They leave errno as it was.
#ifndef CPROF_ENTRY_NONLOCAL_EXITS_H
#define CPROF_ENTRY_NONLOCAL_EXITS_H

#include "runtime/hot/caller.h"

// Just before the jump. `target` is where setjmp returned to.
void nonlocal_exit_at_setjmp(const struct caller *target);

// `catcher` has just begun to handle an exception.
void nonlocal_exit_at_catch(const struct caller *catcher);

#endif
