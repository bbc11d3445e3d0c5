// CPROF_INCLUDE and CPROF_EXCLUDE: which functions are left out. Signals must be blocked.
#ifndef CPROF_CORE_FILTERS_H
#define CPROF_CORE_FILTERS_H

#include "runtime/core/modules.h"

// `start` is the function's first address. The first question about a module reads its file.
bool filters_hide(const struct module *module, uintptr_t start);

void filters_after_fork(void);

#endif
