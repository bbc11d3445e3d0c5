// CPROF_INCLUDE and CPROF_EXCLUDE: which functions are left out. Signals must be blocked.
#ifndef CPROF_CORE_FILTERS_H
#define CPROF_CORE_FILTERS_H

#include "runtime/core/modules.h"

// `address` is any in the function, or a PLT entry's. The first question about a module reads its
// file.
bool filters_hide(const struct module *module, uintptr_t address);

void filters_after_fork(void);

#endif
