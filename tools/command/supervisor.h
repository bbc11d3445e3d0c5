// Runs a program as a child, and stands in for it: its signals go to it, and its ending is ours.
#ifndef CPROF_COMMAND_SUPERVISOR_H
#define CPROF_COMMAND_SUPERVISOR_H

#include <signal.h>
#include <stdbool.h>

// What this process started with, for the program to start with too.
struct supervisor {
    sigset_t mask;
    bool ignores_children;
    sigset_t passed_on;
    pid_t child; // once it has been started
};

// Becomes the program. If that fails, prints why and returns the exit status.
int execute(char **program);

// Before any child is started.
void supervisor_prepare(struct supervisor *supervisor);

// Returns the program's status, as from waitpid. Signals stay blocked until supervisor_release.
int supervisor_run(struct supervisor *supervisor, char **program);

// Sleeps a moment. False if a signal has asked this process to end.
bool supervisor_pause(const struct supervisor *supervisor);

// From here on signals act on this process, and a closed pipe is only an error.
void supervisor_release(const struct supervisor *supervisor);

// Dies of the same signal, or returns the same exit status.
int supervisor_end_like(int status);

#endif
