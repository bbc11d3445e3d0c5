// What the runtime keeps for each thread, from its first call until the kernel says it is gone.
//
// Its memory is then reused. Signals must be blocked.
#ifndef CPROF_PROCESS_THREAD_H
#define CPROF_PROCESS_THREAD_H

#include "runtime/measure/calibration.h"
#include "runtime/measure/fencing.h"
#include "runtime/measure/sampler.h"
#include "runtime/measure/throttle.h"
#include "runtime/measure/waiting.h"
#include "runtime/pairs/pairs.h"
#include "runtime/record/rows.h"
#include "runtime/record/suspended_stacks.h"
#include "runtime/record/timeline.h"
#include "runtime/watch/light_calls.h"

// The slow path takes a few kilobytes. With its block's header, this is one block of the pool.
enum { SLOW_PATH_STACK_SIZE = (16 << 10) - 64 };

struct thread {
    bool is_gone;    // under the registry's lock
    bool is_retired; // see threads_retire
    struct thread *next;

    struct stack *stack; // the current one
    struct stack *own;   // the thread's own, while an explicit fiber runs
    struct stack *spare; // an empty one, or NULL
    bool names_fibers;   // the program has used explicit fibers here
    bool lent_stack;     // to a vfork child, which has left calls open on it
    uintptr_t last_sp;   // of its last pass through the slow path

    bool paused;        // as of its last pass through the slow path
    bool paused_itself; // whatever the process is

    struct calibration calibration;
    struct fencing fencing;
    struct waiting waiting;
    struct sampler sampler;
    struct timeline timeline;
    struct light_calls light_calls;

    // From here on is what a later thread may take over: see keep_for_reuse.
    struct arena arena;
    char *slow_path_stack; // see slow_path_run; NULL if there was no memory for it
    struct trace_thread *segment;
    unsigned generation; // of the process: in a forked child, the parent's threads have an old one
    uintptr_t first_function; // or 0, if something else than a call came first
    uint64_t unloads_seen;
    struct stack_home home;
    struct records records;
    struct rows rows;
    struct pairs pairs;
    struct watcher watcher;
    struct throttle throttle;
    struct site_cache sites;
    uintptr_t known_targets[KNOWN_TARGETS];
};

// Suspends the current stack, which the caller must keep, and resumes `next`.
void thread_change_stack(struct thread *thread, struct stack *next);

// Forgets the threads of a parent process.
void threads_start_process(void);

// Sets `hot` up for the calling thread. It takes over the stacks of `before_fork`, if that is not
// NULL, and then started at `forked_at`, if that is not 0. NULL if there is no room for it.
struct thread *thread_attach(unsigned generation, struct thread *before_fork, uint64_t forked_at,
                             uintptr_t first_function);

// Counts the calling thread's watched calls that have ended.
void thread_count_watched_calls(struct thread *thread);

// Records the calling thread's name and CPU time.
void thread_describe(struct thread *thread);

// Lets a reader check the calling thread's data. It must not change until thread_unseal.
void thread_seal(struct thread *thread, bool ended);
void thread_unseal(struct thread *thread);

// At exit: records what is known of all the other threads.
void threads_describe_others(const struct thread *self);

// Ends the recording of all threads, none of which may be in the slow path. Each starts afresh at
// its next hook.
void threads_retire(void);

// Records the CPU time of a few of the threads that have run no hook for a while. If the process is
// killed, that tells whether they were waiting.
void threads_look_at_silent(void);

// Suspends the current stack, if it has open calls, and goes on with `next` or else an empty one.
struct ticket thread_switch(struct thread *thread, struct stack *next, bool awaited);

#endif
