// What the libraries of wrappers share: finding the functions that they stand before.
#ifndef CPROF_HOOKS_WRAP_LOOKUP_H
#define CPROF_HOOKS_WRAP_LOOKUP_H

#include <stdbool.h>
#include <stdint.h>

#include "runtime/os/attributes.h"

#define WRAPPER EXPORT __attribute__((noinline))

// Whether libc has been initialized. Other libraries' constructors may call before this one's.
bool libc_is_ready(void);

// The next definition, or NULL. It leaves no error for dlerror, and keeps errno.
void *lookup_next(const char *name);

// For a name that is not global, because a C program has loaded C++ code: the definition that the
// code at `return_address` would have found. If there is none, the program cannot go on.
void *lookup_for_caller(const char *name, uintptr_t return_address);

#endif
