// Starts recording, in a new process or a forked child, and stops it.
#ifndef CPROF_PROCESS_PROCESS_H
#define CPROF_PROCESS_PROCESS_H

#include "runtime/hot/hot.h"
#include "runtime/os/cpu_timer.h"

struct process {
    bool recording;      // meaningful once the epoch has begun
    bool is_stopped;     // see process_stop
    bool drops_calls;    // it was recording until then
    unsigned generation; // counts the forks that led here
    uint64_t forked_at;  // 0 if it is not known
    bool has_hooks;      // one has run, or a module that has them was loaded
};

extern struct process process;

// Reads the settings, once. Returns whether this process is the first of its run.
// Signals must be blocked.
bool process_prepare(void);

// In the library's constructor, after the first process of a run has made its trace: has the
// threads watched, if they are to be sampled. Signals must be blocked.
void process_begin_sampling(timer_handler *handler);

// The runtime was loaded by dlopen, so the CPU time until now is the program's too.
void process_note_late_load(void);

// A process that is sampled only for lack of hooks goes over to the timing that was asked for, in
// the same trace. It waits for all threads to leave the slow path, and voids their records. That
// happens where `cprof run` could offer no sampler, so that light mode stood in for the timing.
// Signals must be blocked, and the caller must not hold the timing.
void process_note_hooks(void);

// Keeps that from happening during a pass of the slow path. The second is called if the first
// returned true.
bool process_hold_timing(void);
void process_release_timing(void);

// Whether a process that has made no call has run for long enough to get a trace.
bool process_is_worth_a_trace(void);

// Creates the trace, unless this process has tried already. Signals must be blocked.
void process_start(void);

// Passes the run on to the programs that this one executes. Signals must be blocked.
void process_export_run(void);

// For pthread_atfork. A fork that skips it is still noticed, where the kernel wipes the epoch.
void process_note_fork(void);

// Ends recording for good, here and in children, without a system call or a look at the clock.
void process_stop(void);

#endif
