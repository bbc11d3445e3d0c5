// The floor: hooks that only read the counter. They stand in for libcprof.so.1 behind its stub.
#include "runtime/os/arch.h"

static __thread volatile uint64_t stamp __attribute__((tls_model("initial-exec")));

static void read_counter(void)
{
    stamp = arch_counter();
}

#define HOOK(name) void name(void) __attribute__((alias("read_counter")))

HOOK(cprof_hook_enter);
HOOK(cprof_hook_exit);
HOOK(cprof_hook_fentry);
HOOK(cprof_hook_return);
HOOK(cprof_hook_unload);
