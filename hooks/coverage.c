// The hook of -fsanitize-coverage=trace-pc. libc has none to compete with, so it needs no link
// stub, and a program that has one of its own keeps it.
#ifdef __x86_64__
#include <asm/prctl.h>
#endif

#include "hooks/export.h"
#include "runtime/coverage/blocks.h"
#include "runtime/os/system.h"
#include "runtime/process/process.h"

EXPORT void __sanitizer_cov_trace_pc(void);

// In a wholly static program, ifunc resolvers run before there is any thread-local storage.
static bool is_too_early(void)
{
#ifdef __x86_64__
    uintptr_t storage = 0;

    return process.generation == 0 && SYSTEM(arch_prctl, ARCH_GET_FS, &storage) == 0 &&
           storage == 0;
#else
    return __builtin_thread_pointer() == NULL;
#endif
}

__attribute__((noinline)) static void count_first(uintptr_t site)
{
    if (!is_too_early())
        blocks_count(site);
}

__attribute__((weak, aligned(64))) void __sanitizer_cov_trace_pc(void)
{
    uintptr_t site = (uintptr_t)__builtin_return_address(0);

    if (UNLIKELY(!epoch_has_begun()))
        count_first(site);
    else if (!blocks_count_quickly(site))
        blocks_count(site);
}
