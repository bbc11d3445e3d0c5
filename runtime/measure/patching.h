// The functions whose hooks no longer record, and the patches that stop them being called at all.
//
// On x86-64 one byte of each hook call is changed to make the call harmless, which is safe while
// other threads run it. The compiler's code around the call stays, and what the hooks kept from
// being inlined stays out of line. On aarch64 nothing is patched, and the hooks return early.
//
// Any thread may call. Signals must be blocked, except for patching_is_throttled,
// patching_was_throttled and patching_can_remove_hook.
#ifndef CPROF_MEASURE_PATCHING_H
#define CPROF_MEASURE_PATCHING_H

#include "runtime/hot/hot.h"

// `function` is as in a struct call, and `module` is the id of its module. False if it was
// throttled already, there is no room, or its hooks cannot be taken out.
bool patching_add(uintptr_t function, uint16_t module);

// Throttles an -mfentry exit hook that found no frame, as its entry hook has been taken out.
void patching_follow_entry(uintptr_t hook_site);

// False also where a library has been unloaded since, until patching_confirm is called.
bool patching_is_throttled(uintptr_t function);

// The same, after checking that its module is still the one that was throttled. Only a thread that
// is running the function may ask: for any other, the module could go while it is read.
bool patching_confirm(uintptr_t function);

// Whether it is throttled, or was until an unload.
bool patching_was_throttled(uintptr_t function);

// Grows whenever a function is throttled.
uint64_t patching_count(void);

// For a call of a throttled function: takes the instruction that made it out of the program.
bool patching_can_remove_hook(const struct call *call);
void patching_remove_hook(const struct call *call);

void patching_after_fork(void);

#endif
