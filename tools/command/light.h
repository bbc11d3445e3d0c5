// The sampler's own process, as `cprof run` and its program see it.
//
// It is in a session of its own, with none of the program's descriptors. So its end does the
// program no harm, and it can stay on for descendants that outlive the program.
#ifndef CPROF_COMMAND_LIGHT_H
#define CPROF_COMMAND_LIGHT_H

#include <stdbool.h>
#include <sys/types.h>

// All zeros is none, with which the last three do nothing.
struct light_sampler {
    pid_t pid;
    int socket;
};

// As a child of this process.
void light_start(struct light_sampler *sampler);

// For a process that is about to become the program, which must not find a child of its own.
// Starts the sampler, and does all that light_join does.
void light_start_detached(char *const *program);

// In the program's process, before its exec. If the sampler follows it, sets the variable that
// says so. For a `program` that will have no runtime, and else NULL, this makes the run's trace.
void light_join(const struct light_sampler *sampler, char *const *program);

// After any child of this process has been reaped.
void light_note_reaped(struct light_sampler *sampler, pid_t pid);

// Once the program has ended, with waitpid's `status`: waits until the traces hold all so far.
void light_settle(struct light_sampler *sampler, int status);

#endif
