// The hooks' part in the calls of watched functions.
//
// A watched function's node has a flag, which sends its hooks on to here with the registers saved.
// Other calls pay only for testing that flag. The hooks copy what the function's signature points
// at, and follow pointers through safe_reads.h. Each call is an event on the timeline.
//
// A ring forgets, so the runtime also sums durations by value, keeps the slowest calls, and holds
// their chunks back from the ring. In light mode a sampler keeps each thread's recent samples
// instead, and writes out those of a slow call. The analyzer takes the function's figures from the
// sums, and walks the timeline again for what ran inside the slowest calls.
//
// Any thread or signal handler may call these, from the hot path or once dispatch_can_follow has
// allowed it. They keep errno and the vector registers. `registers` are as capture.h takes them.
#ifndef CPROF_ENTRY_WATCHED_H
#define CPROF_ENTRY_WATCHED_H

#include "runtime/hot/caller.h"
#include "runtime/measure/calibration.h"

// After the hot path has recorded an entry; and after dispatch.h has recorded or dropped one.
void watched_enter(const struct call *entry, const uintptr_t *registers);
void watched_enter_if_recorded(const struct call *entry, const uintptr_t *registers);

// For any exit, which this also dispatches. `tail` is as for dispatch_exit.
void watched_exit(const struct call *exit, const uintptr_t *registers, uintptr_t tail,
                  bool is_from_hot_path, hook_exercise *exercise);

// The program goes on at `target`, after an exception or by a longjmp.
void watched_unwind(const struct caller *target, bool is_jump);

#endif
