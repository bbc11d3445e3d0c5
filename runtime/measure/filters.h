// CPROF_INCLUDE and CPROF_EXCLUDE: which functions are left out. Signals must be blocked.
//
// Their hooks still run, but read no clock unless there is a timeline. Names come from the module's
// own symbol tables. The runtime has no demangler, so a scoped name ends at a template or operator.
#ifndef CPROF_MEASURE_FILTERS_H
#define CPROF_MEASURE_FILTERS_H

#include "runtime/code/modules.h"

// `address` is any in the function, or a PLT entry's. The first question about a module reads its
// file.
bool filters_hide(const struct module *module, uintptr_t address);

void filters_after_fork(void);

#endif
