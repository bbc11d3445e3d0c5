// What the heap's probe needs to know of glibc's threads and of the processor.
#ifndef CPROF_PROBES_THREADING_H
#define CPROF_PROBES_THREADING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern char __libc_single_threaded __attribute__((weak, visibility("default")));

// May be false even so.
static inline bool threading_is_alone(void)
{
    return &__libc_single_threaded != NULL && __libc_single_threaded;
}

// Each of the runtime's thread-local variables is at the same distance from it in every thread.
static inline uintptr_t threading_pointer(void)
{
    uintptr_t pointer;

#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#else
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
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

#endif
