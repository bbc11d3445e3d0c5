#include "runtime/entry/fibers.h"

#include "runtime/process/slow_path.h"

// A program that names its fibers may still use swapcontext to switch between them.
static bool is_told_otherwise(void)
{
    return hot.thread != NULL && hot.thread->names_fibers;
}

struct ticket fibers_leave(bool will_return)
{
    struct ticket ticket = {0};
    struct visit visit;

    if (hot.thread != NULL && !is_told_otherwise() && visit_try(&visit)) {
        ticket = thread_switch(visit.thread, NULL, will_return);
        visit_end(&visit);
    }
    return ticket;
}

void fibers_return(struct ticket ticket)
{
    struct visit visit;

    if (ticket.stack == NULL || !visit_try(&visit))
        return;
    struct stack *stack = visit.thread->stack->is_explicit ? NULL : parking_take(ticket);

    if (stack != NULL)
        thread_switch(visit.thread, stack, false);
    visit_end(&visit);
}
