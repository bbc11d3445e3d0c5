// What the library exports. All else is hidden.
#ifndef CPROF_HOOKS_EXPORT_H
#define CPROF_HOOKS_EXPORT_H

#include "runtime/os/attributes.h"

// Link stubs are copied into programs, so the cprof_hook_* names that they use never change.
EXPORT void cprof_hook_load(const void *address_in_module);
EXPORT void cprof_hook_unload(void);
struct caller;
EXPORT void cprof_hook_catch(const struct caller *catcher);

#endif
