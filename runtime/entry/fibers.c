#include "runtime/entry/fibers.h"

#include "runtime/process/open_names.h"
#include "runtime/process/slow_path.h"

static void note_switch(void)
{
    if (hot.thread != NULL)
        light_calls_note_switch(&hot.thread->light_calls);
}

struct ticket fibers_leave(bool will_return)
{
    struct ticket ticket = {0};
    struct slow_path pass;

    note_switch();
    // In light mode a stack holds only named frames. Without a way back, this may be just a jump.
    if (hot.thread != NULL && calls_are_pairs() && (!will_return || open_names()->count == 0))
        return ticket;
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

    note_switch();
    // This stack had no named frames, so any are those of one that has ended.
    if (ticket.stack == NULL && hot.thread != NULL && calls_are_pairs() &&
        !hot.thread->names_fibers)
        open_names()->count = 0;
    if (ticket.stack == NULL || !slow_path_try(&pass))
        return;
    struct stack *stack = pass.thread->stack->is_explicit ? NULL : suspended_stacks_take(ticket);

    if (stack != NULL)
        thread_switch(pass.thread, stack, false);
    slow_path_end(&pass);
}
