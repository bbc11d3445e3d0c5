// Tells the runtime of a program that is about to change its own code, or to hide memory.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/next.h"
#include "runtime/os/safe_reads.h"
#include "runtime/pairs/patcher.h"

static struct next next = {.name = "mprotect"};

// A plugin's host that does not link cprof calls libc's function.
__attribute__((constructor)) static void prepare(void)
{
    find_next_early(&next, 1);
    if (is_wrapper_first(next.name))
        safe_reads_expect_notes();
}

// An allocator may call this before any constructor has run, when it is too early to look for the
// next.
WEAK_WRAPPER int mprotect(void *start, size_t size, int rights)
{
    __typeof__(mprotect) *real = __atomic_load_n(&next.function, __ATOMIC_RELAXED);

    if (rights & PROT_WRITE)
        patcher_note_writable((uintptr_t)start, size);
    if (!(rights & PROT_READ))
        safe_reads_note_protection((uintptr_t)start, size);
    return real != NULL ? real(start, size, rights)
                        : (int)syscall(SYS_mprotect, start, size, rights);
}
