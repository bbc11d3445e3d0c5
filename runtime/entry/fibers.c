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

struct stack *fibers_create(void)
{
    struct visit visit;

    if (!visit_try(&visit))
        return NULL;
    struct stack *fiber = stack_create();

    if (fiber != NULL)
        fiber->is_explicit = true;
    visit_end(&visit);
    return fiber;
}

static void switch_to(struct thread *thread, struct stack *fiber)
{
    if (!thread->stack->is_explicit)
        thread->own = thread->stack;
    thread_change_stack(thread, fiber != NULL ? fiber : thread->own);
    if (fiber == NULL)
        thread->own = NULL;
}

void fibers_destroy(struct stack *fiber)
{
    struct visit visit;

    if (fiber == NULL || !visit_try(&visit))
        return;
    if (visit.thread->stack == fiber)
        switch_to(visit.thread, NULL);
    stack_destroy(fiber);
    visit_end(&visit);
}

void fibers_switch(struct stack *fiber)
{
    struct visit visit;

    if (!visit_try(&visit))
        return;
    visit.thread->names_fibers = true;
    switch_to(visit.thread, fiber);
    visit_end(&visit);
}

struct stack *fibers_current(void)
{
    return hot.thread != NULL && hot.thread->stack->is_explicit ? hot.thread->stack : NULL;
}
