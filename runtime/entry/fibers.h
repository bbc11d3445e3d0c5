// Stack switches by swapcontext and setcontext. Any thread or signal handler may call these.
#ifndef CPROF_ENTRY_FIBERS_H
#define CPROF_ENTRY_FIBERS_H

#include "runtime/record/suspended_stacks.h"

// Before a switch to an unknown stack. `will_return` says that the ticket will be used.
struct ticket fibers_leave(bool will_return);

// Back from that switch, on any thread.
void fibers_return(struct ticket ticket);

#endif
