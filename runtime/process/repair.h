// Brings the shadow stack into line with the real one.
//
// longjmp and exceptions skip exit hooks, and a program may switch stacks without a word. So the
// slow path walks the real stack outward until it meets a machine frame that a shadow frame runs
// in. The shadow frames above that one are dead. If it is a suspended stack's, the program has
// switched to that stack. If the walk crossed a signal frame, the new call gets frames apart from
// those that the interrupted hook may be filling.
//
// The walk follows the .eh_frame tables, and asks the kernel before it reads a new page. Without
// tables, it searches the stack for the return address. So counts need no wrapper, and are as exact
// for a plugin in an unprofiled host as for a program: longjmp and __cxa_begin_catch are wrapped
// only to make the walk at once (see nonlocal_exits.h).
//
// An inlined call shares its host's machine frame, so a walk cannot see that it has ended. The
// analyzer corrects that from DWARF. Signals must be blocked.
#ifndef CPROF_PROCESS_REPAIR_H
#define CPROF_PROCESS_REPAIR_H

#include "runtime/hot/caller.h"
#include "runtime/process/thread.h"

// Leaves the caller of `call` on top. Sets the flags of `node` and what is known of its frame.
void repair_for_entry(struct thread *thread, const struct call *call, struct node *node);

// Leaves only named calls above the one that is ending, and returns true; or finds it has no frame.
bool repair_for_exit(struct thread *thread, const struct call *call);

// How the top call came to call the runtime, perhaps through code without hooks.
struct origin {
    uintptr_t site; // the return address into the top call, or 0; with none open, the caller's
    uintptr_t slot; // where the stack holds that, or 0 if it is the caller's own
    bool in_handler;
};

// Leaves the innermost call that is still running on top.
struct origin repair_for_caller(struct thread *thread, const struct caller *caller);

#endif
