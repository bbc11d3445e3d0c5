// The hooks' way to dispatch.h, on which the calls of watched functions are opened and ended.
//
// Any thread or signal handler may call these, once dispatch_can_follow has allowed it. They keep
// errno and the vector registers. `registers` are as capture.h takes them.
#ifndef CPROF_ENTRY_WATCHED_H
#define CPROF_ENTRY_WATCHED_H

#include "runtime/hot/caller.h"
#include "runtime/measure/calibration.h"

void watched_enter(const struct call *entry, const uintptr_t *registers, hook_exercise *exercise);
void watched_exit(const struct call *exit, const uintptr_t *registers, hook_exercise *exercise);

// The program goes on at `target`, after an exception or by a longjmp.
void watched_unwind(const struct caller *target, bool is_jump);

#endif
