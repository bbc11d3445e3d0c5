// Facts about glibc's threads and their frames, and ways for one thread to wait for another.
#ifndef CPROF_OS_THREADING_H
#define CPROF_OS_THREADING_H

#include <linux/futex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "runtime/os/system.h"

extern char __libc_single_threaded __attribute__((weak, visibility("default")));

// May be false even so.
static inline bool threading_is_alone(void)
{
    return &__libc_single_threaded != NULL && __libc_single_threaded;
}

// The lowest address at which the frame from `sp` to `end` may keep its caller's registers.
static inline uintptr_t threading_saved_registers(uintptr_t sp, uintptr_t end)
{
#if defined(__x86_64__)
    size_t pushed = 7 * sizeof sp; // six of them, below the return address

    return end - sp > pushed ? end - pushed : sp;
#else
    (void)end;
    return sp;
#endif
}

// For a loop that waits for another processor.
static inline void threading_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

// By a futex, which any seccomp filter allows a program with threads; few allow nanosleep.
static inline void threading_nap(long ns)
{
    int unchanged = 0;

    SYSTEM(futex, &unchanged, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){.tv_nsec = ns});
}

#endif
