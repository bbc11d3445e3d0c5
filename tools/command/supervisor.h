// Runs a program as a child, and stands in for it: its signals go to it, and its ending is ours.
#ifndef CPROF_COMMAND_SUPERVISOR_H
#define CPROF_COMMAND_SUPERVISOR_H

#include "tools/command/light.h"
#include "tools/command/sampling.h"

#include <signal.h>
#include <stdbool.h>

// What this process started with, for the program to start with too.
struct supervisor {
    sigset_t mask;
    bool ignores_children;
    sigset_t passed_on;
    pid_t child; // once it has been started
    struct light_sampler sampler;
};

// Becomes the program. If that fails, prints why and returns the exit status.
int execute(char **program);

// The process group that has this process's terminal, or -1 if it has none.
pid_t foreground_group(void);

// Before any child is started.
void supervisor_prepare(struct supervisor *supervisor);

// Starts the program, and a sampler if it needs one. Signals stay blocked until supervisor_release.
void supervisor_start(struct supervisor *supervisor, char **program, struct sampling sampling);

// Returns the program's status, as from waitpid.
int supervisor_wait(struct supervisor *supervisor);

// Sleeps a moment. False if a signal has asked this process to end.
bool supervisor_pause(struct supervisor *supervisor);

// From here on signals act on this process, and a closed pipe is only an error.
void supervisor_release(const struct supervisor *supervisor);

// Dies of the same signal, or returns the same exit status.
int supervisor_end_like(int status);

#endif
