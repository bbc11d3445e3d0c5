// What the library exports. All else is hidden.
#ifndef CPROF_HOOKS_EXPORT_H
#define CPROF_HOOKS_EXPORT_H

#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

// The entry points of the link stub, which is copied into programs: these never change.
EXPORT void cprof_hook_enter(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                             uintptr_t hook_site);
EXPORT void cprof_hook_exit(uintptr_t function, uintptr_t call_site, uintptr_t sp, uintptr_t fp,
                            uintptr_t hook_site);
EXPORT void cprof_hook_unload(void);

#endif
