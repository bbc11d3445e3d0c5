// Starts recording, in a new process or a forked child, and opens and closes the hot path's gate.
#ifndef CPROF_PROCESS_PROCESS_H
#define CPROF_PROCESS_PROCESS_H

#include "runtime/hot/hot.h"

struct process {
    bool recording;      // meaningful once the gate's epoch is not 0
    bool is_stopped;     // see process_stop
    bool drops_calls;    // it was recording until then
    unsigned generation; // counts the forks that led here
    unsigned mode;
    uint64_t forked_at; // 0 if it is not known
    int unloading;      // how many threads are unloading a library now
    uint64_t unloads;
    int reading; // how many threads are reading libraries that they are not running in
};

extern struct process process;

// Reads the settings, once. Returns whether this process is the first of its run.
// Signals must be blocked.
bool process_prepare(void);

// Creates the trace, unless this process has tried already. Signals must be blocked.
void process_start(void);

// Passes the run on to the programs that this one executes. Signals must be blocked.
void process_export_run(void);

// For pthread_atfork. A fork that skips it is still noticed, where the kernel wipes the gate.
void process_note_fork(void);

// Ends recording for good, here and in children, without a system call or a look at the clock.
void process_stop(void);

// Sends every thread through the slow path once.
void process_alert_threads(void);

// Bracket the unloading of a library. In between, and once after, no thread trusts an address.
void process_begin_unload(void);
void process_end_unload(void);

// Bracket the reading of libraries by addresses noted earlier; an unload waits for the end. Returns
// false if one is under way, or has come since `*unloads_seen`. Signals must be blocked.
bool process_begin_reading(uint64_t *unloads_seen);
void process_end_reading(void);

#endif
