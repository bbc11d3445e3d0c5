// Patches a function for light mode: takes out its exit hooks, and points its calls at stubs.
//
// That is done once, under a lock, when the function is first entered. Every thread must come here
// before it first passes the entry hook, or a stub that leaves the hook out. So no thread is in the
// bytes that change, which is the only time that a call's distance can be changed safely. What is
// not patched still works, and is counted by the hooks. That is all the code past the first 32 MiB
// patched, and the call sites past half a million stubs. A function takes some tens of
// microseconds to patch.
#ifndef CPROF_PAIRS_PATCHER_H
#define CPROF_PAIRS_PATCHER_H

#include <stddef.h>

#include "runtime/code/modules.h"
#include "runtime/code/stubs.h"

// For a new trace, in a forked child too. Signals must be blocked, for the next one as well.
void patcher_start(void);

// Before the calling thread goes on from this entry hook.
void patcher_patch(struct module *module, uintptr_t hook_site);

// Lets the exit hooks of the function that holds `address` run, whether or not it has been patched.
// `forget` is called for each stub that stands for one, whose counter the thread must give up.
// False if they cannot be put back. Signals must be blocked.
bool patcher_keep_exits(struct module *module, uintptr_t address,
                        void (*forget)(const struct stub *stub, void *context), void *context);

// The program is making these pages writable. If they hold code that was patched, it may go on to
// write a jump over a function's start, as mocking libraries do. Any thread may call, at any time.
void patcher_note_writable(uintptr_t start, size_t size);

// Says, and asks, that this may have happened. No stub may then leave a function's start out.
void patcher_keep_entries(void);
bool patcher_must_keep_entries(void);

// A thread is entering a function without having come here, so no more can be patched. It touches
// no thread-local storage and no vector register.
void patcher_stop(void);

#endif
