// The hooks of -finstrument-functions. entry.S gives them the caller's registers.
#include "hooks/export.h"
#include "runtime/core/events.h"

#define OUT_OF_LINE static __attribute__((noinline))

// entry.S has a private pair of hooks for this, which take the same way here as a program's.
HIDDEN void private_enter(uintptr_t function, uintptr_t call_site);
HIDDEN void private_exit(uintptr_t function, uintptr_t call_site);

static void exercise(unsigned calls)
{
    for (; calls > 0; calls--) {
        private_enter((uintptr_t)exercise, 0);
        private_exit((uintptr_t)exercise, 0);
    }
}

OUT_OF_LINE void enter_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                              uintptr_t hook_site)
{
    event_enter(&(struct call){function, call_site, sp, fp, hook_site}, exercise);
}

OUT_OF_LINE void exit_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                             uintptr_t hook_site)
{
    event_exit(&(struct call){function, call_site, sp, fp, hook_site}, exercise);
}

void cprof_hook_enter(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                      uintptr_t hook_site)
{
    struct call call = {function, call_site, sp, fp, hook_site};

    if (UNLIKELY(hot_mode() != MODE_COUNTER) || !hot_enter(&call, hot.top->context, MODE_COUNTER))
        enter_slowly(function, call_site, sp, fp, hook_site);
}

void cprof_hook_exit(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                     uintptr_t hook_site)
{
    struct call call = {function, call_site, sp, fp, hook_site};
    bool overdue;

    if (UNLIKELY(hot_mode() != MODE_COUNTER) || !hot_exit(&call, MODE_COUNTER, &overdue))
        exit_slowly(function, call_site, sp, fp, hook_site);
    else if (UNLIKELY(overdue))
        event_overdue(exercise);
}
