// Stacks that a thread has switched away from, found again by ticket or by their addresses.
//
// Any thread may add a stack and any other may take it. Signals must be blocked.
#ifndef CPROF_RECORD_SUSPENDED_STACKS_H
#define CPROF_RECORD_SUSPENDED_STACKS_H

#include "runtime/code/site_cache.h"
#include "runtime/record/stack.h"

struct ticket {
    struct stack *stack;
    uint64_t number;
};

// Takes over a suspended stack that has open calls. `awaited` says that the ticket will be used.
struct ticket suspended_stacks_add(struct stack *stack, bool awaited);

// NULL if it has been taken or forgotten since.
struct stack *suspended_stacks_take(struct ticket ticket);

// The stack whose innermost or outermost call runs in this machine frame, or NULL.
struct stack *suspended_stacks_take_at(const struct machine_frame *frame, bool even_if_awaited);

bool suspended_stacks_is_empty(void);

void suspended_stacks_after_fork(void);

#endif
