// The functions whose hooks no longer record, and the patches that stop them being called at all.
//
// Any thread may call. Signals must be blocked, except for muting_holds, muting_knows and
// muting_can_patch.
#ifndef CPROF_MEASURE_PATCHING_H
#define CPROF_MEASURE_PATCHING_H

#include "runtime/hot/hot.h"

// `function` is as in a struct call, and `module` is the id of its module. False if it was muted
// already, there is no room, or its hooks cannot be taken out.
bool muting_add(uintptr_t function, uint16_t module);

// Mutes a bare exit hook that found no frame: its function's entry hook has been muted.
void muting_follow_entry(uintptr_t hook_site);

// False also where a library has been unloaded since, until muting_confirm is called.
bool muting_holds(uintptr_t function);

// The same, after checking that its module is still the one that was muted. Only a thread that is
// running the function may ask: for any other, the module could go while it is read.
bool muting_confirm(uintptr_t function);

// Whether it is muted, or was until an unload.
bool muting_knows(uintptr_t function);

// Grows whenever a function is muted.
uint64_t muting_count(void);

// For a call of a muted function: takes the instruction that made it out of the program.
bool muting_can_patch(const struct call *call);
void muting_patch(const struct call *call);

void muting_after_fork(void);

#endif
