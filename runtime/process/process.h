// Starts recording, in a new process or a forked child, and stops it.
#ifndef CPROF_PROCESS_PROCESS_H
#define CPROF_PROCESS_PROCESS_H

#include "runtime/hot/hot.h"

struct process {
    bool recording;      // meaningful once the epoch has begun
    bool is_stopped;     // see process_stop
    bool drops_calls;    // it was recording until then
    unsigned generation; // counts the forks that led here
    uint64_t forked_at;  // 0 if it is not known
};

extern struct process process;

// Reads the settings, once. Returns whether this process is the first of its run.
// Signals must be blocked.
bool process_prepare(void);

// Creates the trace, unless this process has tried already. Signals must be blocked.
void process_start(void);

// Passes the run on to the programs that this one executes. Signals must be blocked.
void process_export_run(void);

// For pthread_atfork. A fork that skips it is still noticed, where the kernel wipes the epoch.
void process_note_fork(void);

// Ends recording for good, here and in children, without a system call or a look at the clock.
void process_stop(void);

#endif
