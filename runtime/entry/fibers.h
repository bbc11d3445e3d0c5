// Stack switches that the program tells of. Any thread or signal handler may call these.
#ifndef CPROF_ENTRY_FIBERS_H
#define CPROF_ENTRY_FIBERS_H

#include "runtime/record/suspended_stacks.h"

// Before a switch to an unknown stack. `will_return` says that the ticket will be used.
struct ticket fibers_leave(bool will_return);

// Back from that switch, on any thread.
void fibers_return(struct ticket ticket);

// Explicit fibers, as cprof.h describes them. NULL stands for the thread's own stack.
struct stack *fibers_create(void);
void fibers_destroy(struct stack *fiber);
void fibers_switch(struct stack *fiber);
struct stack *fibers_current(void);

#endif
