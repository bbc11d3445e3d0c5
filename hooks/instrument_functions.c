// The hooks of -finstrument-functions, for the calls that their assembly passes on.
#include "hooks/saved_registers.h"
#include "runtime/entry/dispatch.h"
#include "runtime/entry/watched.h"

HIDDEN void private_enter(uintptr_t function, uintptr_t call_site);
HIDDEN void private_exit(uintptr_t function, uintptr_t call_site);

static void exercise(unsigned calls)
{
    for (; calls > 0; calls--) {
        private_enter((uintptr_t)exercise, 0);
        private_exit((uintptr_t)exercise, 0);
    }
}

#if defined(__x86_64__)

#define HOOK_PARAMETERS struct saved *saved
#define REGISTERS saved_registers(saved)
#define THE_CALL                                                                                   \
    {                                                                                              \
        saved->registers[FIRST_ARGUMENT], saved->registers[SECOND_ARGUMENT],                       \
            (uintptr_t)&saved->call_site, saved->registers[FP], saved->hook_site, false, 0         \
    }

#else

#define HOOK_PARAMETERS                                                                            \
    uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp, uintptr_t hook_site
#define REGISTERS NULL
#define THE_CALL                                                                                   \
    {                                                                                              \
        function, call_site, sp, fp, hook_site, false, 0                                           \
    }

#endif

HIDDEN void enter_slowly(HOOK_PARAMETERS);
HIDDEN void enter_watched(HOOK_PARAMETERS);
HIDDEN void exit_slowly(HOOK_PARAMETERS);
HIDDEN void exit_watched(HOOK_PARAMETERS);

void enter_slowly(HOOK_PARAMETERS)
{
    struct call call = THE_CALL;

    if (!dispatch_can_follow(true))
        return;
    if (!dispatch_enter_quickly(&call))
        dispatch_enter(&call, exercise);
    watched_enter_if_recorded(&call, REGISTERS);
}

void enter_watched(HOOK_PARAMETERS)
{
    watched_enter(&(struct call)THE_CALL, REGISTERS);
}

void exit_slowly(HOOK_PARAMETERS)
{
    if (dispatch_can_follow(false))
        watched_exit(&(struct call)THE_CALL, REGISTERS, 0, false, exercise);
}

void exit_watched(HOOK_PARAMETERS)
{
    watched_exit(&(struct call)THE_CALL, REGISTERS, 0, true, exercise);
}
