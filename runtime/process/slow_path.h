// A pass through the slow path: signals are blocked, errno is kept, and the time that it takes is
// left out of every call. Hooks that run meanwhile, from the program's own versions of libc's
// functions, are ignored.
#ifndef CPROF_PROCESS_SLOW_PATH_H
#define CPROF_PROCESS_SLOW_PATH_H

#include "runtime/os/system.h"
#include "runtime/process/thread.h"

struct slow_path {
    struct thread *thread; // NULL if this thread cannot record
    struct signal_state signals;
    int saved_errno;
    uint64_t key;            // for `hot`, afterwards
    uint64_t key_if_settled; // the same, unless the next hook must come to the slow path
    uint64_t stub_key;       // for `hot`, unless `key` is 0
    uint64_t epoch;          // as the thread has seen it, or 0 to keep the hot path closed
    uint64_t began;
    uintptr_t function;                  // that is being entered, or 0
    const struct registers *interrupted; // by a tick, or NULL
    bool holds_timing;                   // see process_hold_timing
};

// Whether a pass may begin: not during another, nor in a process that could not start recording,
// nor in a foreign task.
bool slow_path_is_possible(void);

// For a wrapper, which a handler without hooks may call on a signal stack that is too small.
bool slow_path_has_room(void);

// Only blocks signals and hooks, for work that is not about a thread's calls.
void slow_path_mask(struct slow_path *pass);
void slow_path_unmask(const struct slow_path *pass);

// Starts the process and the thread if need be, and charges the time up to now, less `cost`.
// Returns the thread. If that is NULL, the pass is over already.
struct thread *slow_path_begin(struct slow_path *pass, int64_t cost);

// The usual way in: false, with nothing to end, if no pass is possible or there is no thread.
HOT_INLINE bool slow_path_try(struct slow_path *pass)
{
    return slow_path_is_possible() && slow_path_begin(pass, 0) != NULL;
}

// Makes an empty pass if the epoch has changed, and returns whether the thread records. A forked
// child must start recording before it reads tables that a thread left half changed.
bool slow_path_catch_up(void);

// A whole pass with `work` in it, on a stack of the runtime's own: the program's may be nearly
// used up. It keeps the vector registers. False if there is no thread, and so no work was done.
typedef void slow_path_work(struct slow_path *pass, const void *context);
bool slow_path_run(int64_t cost, uintptr_t function, slow_path_work *work, const void *context);

// The handler of the CPU timers.
void slow_path_take_tick(struct registers interrupted);

// Does what is due from time to time. A thread's first call with an exercise gives it its costs;
// later ones may pass NULL.
void slow_path_refresh(struct slow_path *pass, hook_exercise *exercise);

void slow_path_end(struct slow_path *pass);

// Ends the pass with the thread's data sealed. Its next hook, if any, comes to the slow path.
void slow_path_end_sealed(struct slow_path *pass, bool thread_ended);

#endif
