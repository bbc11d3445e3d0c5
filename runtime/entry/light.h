// What only light mode's hooks report. Entries go through dispatch.h, as in every mode.
//
// Any thread or signal handler may call these. They keep errno and the vector registers.
#ifndef CPROF_ENTRY_LIGHT_H
#define CPROF_ENTRY_LIGHT_H

#include "runtime/hot/hot_state.h"

// An exit hook is about to return to a jump that names `target`; or with 0, to something else.
void light_jump(const struct call *call, uintptr_t target);

// The stub that holds this address found no counter.
void light_stub(uintptr_t address);

#endif
