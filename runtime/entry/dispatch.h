// What happens in a program, as the hooks report it when the hot path cannot serve.
//
// Any thread or signal handler may call these, at any time from the loader's first steps to the
// process's last. They leave errno as it was.
#ifndef CPROF_ENTRY_DISPATCH_H
#define CPROF_ENTRY_DISPATCH_H

#include "runtime/measure/calibration.h"

// A compiler's hook asks this before all else, and does nothing if it is false: the loader has not
// relocated the runtime yet, as in a library's ifunc resolver; or `hot` is not intact.
bool dispatch_can_follow(bool is_entry);

// Try these first. They return whether the call has been dealt with, and touch no vector register.
// `tail` is where the function jumps to once its exit hook returns (see code.h), or 0.
bool dispatch_enter_quickly(const struct call *call);
bool dispatch_exit_quickly(const struct call *call, uintptr_t tail);

// These keep the vector registers, and use little of the program's stack.
void dispatch_enter(const struct call *call, hook_exercise *exercise);
void dispatch_exit(const struct call *call, uintptr_t tail, hook_exercise *exercise);

// On the slow path, with the caller on top. `like` is as records_find takes it.
void dispatch_push(struct thread *thread, const struct call *call, struct node *like);

// Logs the module at this address now, and not at its first call.
void dispatch_module_loaded(uintptr_t address);

// Runs `work` with signals blocked and hooks ignored, if the process has a trace.
void dispatch_run_if_recording(void (*work)(void));

// Before an unload, while the addresses in this thread's samples still have their meaning.
void dispatch_collect_samples(void);

// From the library's constructor and destructor.
void dispatch_library_start(bool is_late); // by dlopen
void dispatch_library_finish(void);

// For pthread_atfork. The parent may be about to end unseen, as it does in daemon().
void dispatch_before_fork(void);

// Before the program takes rights away from itself, which may stop the trace from growing.
void dispatch_before_confinement(bool stops_growth);

// Before an exec or _exit, which run no destructor. Recording goes on if an exec fails.
void dispatch_image_may_end(void);

#endif
