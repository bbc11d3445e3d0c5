#include "hooks/locks/starting.h"

EXPORT void cprof_hook_locks_linked(void);

static bool started;

__attribute__((constructor)) static void start(void)
{
    if (!__atomic_exchange_n(&started, true, __ATOMIC_RELAXED))
        cprof_hook_locks_start((uintptr_t)&started);
}

bool locks_start(void)
{
    if (!__atomic_load_n(&started, __ATOMIC_RELAXED) && libc_is_ready())
        start();
    return __atomic_load_n(&started, __ATOMIC_RELAXED);
}

void cprof_hook_locks_linked(void)
{
}
