#include "runtime/entry/fibers.h"

#include "runtime/process/slow_path.h"

struct ticket fibers_leave(bool will_return)
{
    struct ticket ticket = {0};
    struct slow_path pass;

    // A program that names its fibers may still use swapcontext to switch between them.
    if (hot.thread != NULL && !hot.thread->names_fibers && slow_path_try(&pass)) {
        ticket = thread_switch(pass.thread, NULL, will_return);
        slow_path_end(&pass);
    }
    return ticket;
}

void fibers_return(struct ticket ticket)
{
    struct slow_path pass;

    if (ticket.stack == NULL || !slow_path_try(&pass))
        return;
    struct stack *stack = pass.thread->stack->is_explicit ? NULL : suspended_stacks_take(ticket);

    if (stack != NULL)
        thread_switch(pass.thread, stack, false);
    slow_path_end(&pass);
}
