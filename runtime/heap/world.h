// Stops the process's other threads, and reads their registers, without a signal that the program
// could see. A helper process that shares this one's memory does it with ptrace.
//
// Signals must be blocked. While the world is stopped, any lock may be held for good.
#ifndef CPROF_HEAP_WORLD_H
#define CPROF_HEAP_WORLD_H

#include <stdint.h>
#include <sys/procfs.h>
#include <sys/user.h>

#include "runtime/probes/buffer.h"

struct stopped_thread {
    struct {
        struct user_regs_struct general;
        elf_fpregset_t vector;
    } registers;
    uintptr_t sp, thread_pointer;
    int tid;
    int signal; // that it was about to take
};

// All zeros is a running world.
struct world {
    BUFFER(struct stopped_thread) threads;
    BUFFER(char) helper_stack;
    int pid, own_tid, helper;
    int tasks; // a descriptor of their directory
    int state;
    unsigned progress;
};

// If it fails, the threads may be running. Either way world_resume must follow.
bool world_stop(struct world *world);

// To be called often. The helper lets the threads go if nobody calls for some seconds, since the
// caller may be waiting for one of them.
bool world_is_stopped(struct world *world);

void world_resume(struct world *world);

#endif
