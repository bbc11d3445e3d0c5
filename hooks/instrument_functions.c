// The hooks of -finstrument-functions, for the calls that their assembly passes on.
#include "runtime/entry/dispatch.h"

HIDDEN void private_enter(uintptr_t function, uintptr_t call_site);
HIDDEN void private_exit(uintptr_t function, uintptr_t call_site);
HIDDEN void enter_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                         uintptr_t hook_site);
HIDDEN void exit_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                        uintptr_t hook_site);

static void exercise(unsigned calls)
{
    for (; calls > 0; calls--) {
        private_enter((uintptr_t)exercise, 0);
        private_exit((uintptr_t)exercise, 0);
    }
}

void enter_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                  uintptr_t hook_site)
{
    struct call call = {function, call_site, sp, fp, hook_site, false, 0};

    if (dispatch_can_follow(true) && !dispatch_enter_quickly(&call))
        dispatch_enter(&call, exercise);
}

void exit_slowly(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                 uintptr_t hook_site)
{
    struct call call = {function, call_site, sp, fp, hook_site, false, 0};

    if (dispatch_can_follow(false) && !dispatch_exit_quickly(&call, 0))
        dispatch_exit(&call, 0, exercise);
}
