// A visit to the slow path: signals are blocked, errno is kept, and the time that it takes is left
// out of every call. Hooks that run during a visit, from the program's own versions of libc's
// functions, are ignored.
#ifndef CPROF_PROCESS_SLOW_PATH_H
#define CPROF_PROCESS_SLOW_PATH_H

#include "runtime/os/system.h"
#include "runtime/process/thread.h"

struct visit {
    struct thread *thread; // NULL if this thread cannot record
    struct signal_state signals;
    int saved_errno;
    uint64_t key;            // for `hot`, afterwards
    uint64_t key_if_settled; // the same, unless the next hook must come to the slow path
    uint64_t gate; // its state as the thread has seen it, or 0 to keep the hot path closed
    uint64_t began;
    uintptr_t function; // that is being entered, or 0
};

// Whether a visit may begin: not during another, nor in a process that could not start recording,
// nor in a foreign task.
bool visit_is_possible(void);

// For a wrapper, which a handler without hooks may call on a signal stack that is too small for
// one.
bool visit_has_room(void);

// Only blocks signals and hooks, for work that is not about a thread's calls.
void visit_shield(struct visit *visit);
void visit_unshield(const struct visit *visit);

// Starts the process and the thread if need be, and charges the time up to now, less `cost`.
// Returns the thread. If that is NULL, the visit is over already.
struct thread *visit_begin(struct visit *visit, int64_t cost);

// The usual way in: false, with nothing to end, if no visit is possible or there is no thread.
HOT_INLINE bool visit_try(struct visit *visit)
{
    return visit_is_possible() && visit_begin(visit, 0) != NULL;
}

// A whole visit with `work` in it, on a stack of the runtime's own: the program's may be nearly
// used up. It keeps the vector registers. False if there is no thread, and so no work was done.
typedef void visit_work(struct visit *visit, const void *context);
bool visit_aside(int64_t cost, uintptr_t function, visit_work *work, const void *context);

// Does what is due from time to time. A thread's first call with an exercise gives it its costs;
// later ones may pass NULL.
void visit_refresh(struct visit *visit, hook_exercise *exercise);

void visit_end(struct visit *visit);

// Ends the visit with the thread's data sealed. Its next hook, if any, comes to the slow path.
void visit_end_sealed(struct visit *visit, bool thread_ended);

#endif
