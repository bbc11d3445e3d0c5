// Unwinds the calling thread's stack for a probe, as often as it allocates.
//
// Most of a stack is as it was the last time. So the last one is kept, and the walk ends at a frame
// of it once the words that led on from there have been read again and found the same. That gives
// just what a whole walk would.
//
// Signals need not be blocked, unless the walk may learn. Only one call may be under way for each
// `struct unwinding`.
#ifndef CPROF_PROBES_UNWINDING_H
#define CPROF_PROBES_UNWINDING_H

#include "runtime/code/site_cache.h"
#include "runtime/hot/caller.h"
#include "runtime/os/memory.h"

enum step_kind {
    STEP_OF_PROGRAM,
    STEP_OF_PROFILER,
    STEP_OF_SIGNAL, // no frame: the next one further in is a handler's
};

// From a machine frame to its caller's.
struct step {
    struct registers at;
    // If it `is_plain`, all that it read: the caller's `pc`, and its `fp` unless that is NULL.
    const uintptr_t *pc_slot, *fp_slot;
    struct node *path; // for the user of the stack: see `steps_with_paths`
    enum step_kind kind : 8;
    bool is_plain, interrupted;
};

// The place in the step's frame: inside the call that led further in.
static inline uintptr_t step_address(const struct step *step)
{
    return step->at.pc - !step->interrupted;
}

// Stack pointers at which a call with hooks may be running. All zeros is no call.
struct frame_extent {
    uintptr_t sp, end;
};

static inline bool extent_is_in_frame(struct frame_extent call, uintptr_t sp, uintptr_t end)
{
    return end > call.sp && sp < call.end;
}

enum walk_ending { WALK_GOES_ON, WALK_AT_ROOT, WALK_AT_CALL, WALK_CUT };

// All zeros, but for `arena`, is empty.
struct unwinding {
    struct arena *arena;

    struct step *steps; // the outermost first
    uint32_t count, capacity;
    uint32_t steps_with_paths; // the user raises this, and a walk lowers it to those that it kept
    enum walk_ending ending;
    struct frame_extent until;
    bool may_keep;         // the steps are all on the thread's own stack
    uintptr_t too_deep_at; // a stack pointer at which the stack had too many frames, or 0

    struct site *sites; // a hash table, which holds every site that was ever met
    uint32_t site_count, site_capacity;
    struct site_cache *source; // of new sites, while the walk may learn
    bool lacks_something;
};

// Frames in the module that holds `address` are the profiler's own. For each library of wrappers.
void unwinding_leave_out(uintptr_t address);

// Walks from `caller` to the frame that holds `until`, or to the root. With a `source`, the walk
// may learn of new code and take memory, and returns false only if there is none left. Without, it
// returns false where it would have to.
bool unwinding_walk(struct unwinding *unwinding, const struct caller *caller,
                    struct frame_extent until, struct site_cache *source);

// After a library was unloaded, or a walk was abandoned; and for another thread.
void unwinding_forget(struct unwinding *unwinding);

#endif
