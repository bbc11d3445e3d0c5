// Tells the runtime of a task that will share the calling thread's storage.
#include <sched.h>
#include <stdarg.h>
#include <sys/types.h>

#include "hooks/next.h"
#include "runtime/process/foreign_tasks.h"
#include "runtime/process/slow_path.h"

// libc's other name for it, in a static program too.
extern __typeof__(clone) __clone;

static struct next next = {.name = "clone"};

FIND_NEXT_AT_START(&next, 1)

// The last three arguments are passed on whether or not the flags call for them, as libc does.
WEAK_WRAPPER int clone(int (*function)(void *), void *stack, int flags, void *argument, ...)
{
    __typeof__(clone) *real = find_next(&next);
    struct slow_path pass;
    va_list rest;

    va_start(rest, argument);
    pid_t *parent_tid = va_arg(rest, pid_t *);
    void *storage = va_arg(rest, void *);
    pid_t *child_tid = va_arg(rest, pid_t *);

    va_end(rest);
    // The storage must be known as this thread's before the other task can claim it.
    if ((flags & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM && slow_path_try(&pass))
        slow_path_end(&pass);
    foreign_tasks_before_clone(flags);
    int result = (real != NULL ? real : __clone)(function, stack, flags, argument, parent_tid,
                                                 storage, child_tid);

    foreign_tasks_after_clone();
    return result;
}
