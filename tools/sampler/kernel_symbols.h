// The kernel's functions, by /proc/kallsyms. Reading that takes as long as a ring lasts, so a
// thread of its own does it, from the first question on.
#ifndef CPROF_SAMPLER_KERNEL_SYMBOLS_H
#define CPROF_SAMPLER_KERNEL_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

// Whether this user may see their addresses. The other two are asked only if so.
bool kernel_symbols_are_visible(void);

// Where the function that holds `address` starts; `address` itself while that is not known.
uintptr_t kernel_function_start(uintptr_t address);

// Its name, which lasts, and is at one address for one function. NULL if the symbols are still
// being read, unless it `waits`.
const char *kernel_function_name(uintptr_t address, bool waits);

#endif
