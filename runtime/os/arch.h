// What differs between processors: system calls, the counter, and how a stack is laid out.
#ifndef CPROF_OS_ARCH_H
#define CPROF_OS_ARCH_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/os/attributes.h"

// Enough of a thread's state to find its callers. `link` is 0 where the return address is unknown
// or the processor has no register for it.
struct registers {
    uintptr_t pc, sp, fp, link;
};

// Of any supported system. An aligned block of this size lies within one page.
enum { SMALLEST_PAGE = 4096 };

enum { ARCH_VALGRIND_REQUEST = 0x1001 }; // "is the program running on valgrind?"

#if defined(__x86_64__)
#include "runtime/os/arch_x86_64.h"
#elif defined(__aarch64__)
#include "runtime/os/arch_aarch64.h"
#else
#error "cprof's runtime supports x86-64 and aarch64"
#endif

#endif
