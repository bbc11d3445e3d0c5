// What the runtime keeps for each thread, from its first call until the kernel says it is gone.
//
// Its memory is then reused. Signals must be blocked.
#ifndef CPROF_CORE_THREAD_H
#define CPROF_CORE_THREAD_H

#include "runtime/core/calibration.h"
#include "runtime/core/fencing.h"
#include "runtime/core/parking.h"
#include "runtime/core/rows.h"
#include "runtime/core/sampler.h"
#include "runtime/core/throttle.h"
#include "runtime/core/timeline.h"
#include "runtime/core/waiting.h"

// Twice what the deepest visit takes when the runtime is built without optimization.
enum { VISIT_STACK_SIZE = (16 << 10) - 64 };

struct thread {
    struct arena arena;
    char *visit_stack; // see visit_aside; NULL if there was no memory for it
    bool is_gone;      // under the registry's lock
    struct thread *next;
    struct trace_thread *segment;
    unsigned generation; // of the process: in a forked child, the parent's threads have an old one
    uint64_t unloads_seen;

    struct stack *stack; // the current one
    struct stack *own;   // the thread's own, while an explicit fiber runs
    struct stack *spare; // an empty one, or NULL
    struct stack_home home;
    bool names_fibers; // the program has used explicit fibers here
    bool lent_stack;   // to a vfork child, which has left calls open on it

    bool paused;        // as of its last visit
    bool paused_itself; // whatever the process is

    struct records records;
    struct rows rows;
    struct calibration calibration;
    struct fencing fencing;
    struct waiting waiting;
    struct sampler sampler;
    struct throttle throttle;
    struct timeline timeline;
    struct site_cache sites;
    uintptr_t known_targets[KNOWN_TARGETS];
};

// Suspends the current stack, which the caller must keep, and resumes `next`.
void thread_change_stack(struct thread *thread, struct stack *next);

// Forgets the threads of a parent process.
void threads_start_process(void);

// Sets `hot` up for the calling thread. It takes over the stacks of `before_fork`, if that is not
// NULL, and then started at `forked_at`, if that is not 0. NULL if there is no room for it.
struct thread *thread_attach(unsigned generation, struct thread *before_fork, uint64_t forked_at);

// Records the calling thread's name and CPU time.
void thread_describe(struct thread *thread);

// Lets a reader check the calling thread's data. It must not change until thread_unseal.
void thread_seal(struct thread *thread, bool ended);
void thread_unseal(struct thread *thread);

// At exit: records what is known of all the other threads.
void threads_describe_others(const struct thread *self);

// Records the CPU time of a few of the threads that have run no hook for a while. If the process is
// killed, that tells whether they were waiting.
void threads_look_at_silent(void);

// Parks the current stack, if it has open calls, and goes on with `next` or else an empty one.
struct ticket thread_switch(struct thread *thread, struct stack *next, bool awaited);

#endif
