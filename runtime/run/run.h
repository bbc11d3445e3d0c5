// A run is a first process and all its descendants. This finds a process's run and names its file.
//
// Used while a process starts, by one thread at a time, with signals blocked.
#ifndef CPROF_RUN_RUN_H
#define CPROF_RUN_RUN_H

#include "runtime/os/text.h"
#include "runtime/run/job.h"

#define RUN_VARIABLE "CPROF_RUN"
#define RUN_USUAL_NAME "trace.bin"

struct run {
    uint64_t id;
    struct job job;
    bool started;           // its first file exists, or is another process's to make
    bool named_by_pid;      // each process expands the pattern for itself
    bool privileged;        // setuid or the like: the user who started it is not trusted
    bool chose_nothing;     // its environment named no run and no output
    uint32_t replaced_runs; // for the first process's header
    const char *foreign;    // where the first process moved a file that was in its way, or NULL
    uint64_t settings; // a hash of what decides the name: a child that changes it starts a new run
    struct text pattern;
    struct text first; // absolute
};

extern struct run run;

// Whether `pattern` uses only the % escapes that exist, and fits.
bool run_pattern_is_valid(const char *pattern);

// Joins the run that `inherited`, RUN_VARIABLE's value or NULL, describes; else an ancestor's that
// is writing the same file, or any file if nothing was chosen; else prepares a new one.
void run_find(const char *pattern, struct job job, const char *inherited, bool privileged);

// In the `cprof` command: prepares a new run, whose first process has no runtime.
void run_begin_for(uint32_t pid, const char *pattern, struct job job);

// 0 if the real user may write to the run's directory. Leaves the first file's name in `path`.
int run_check_directory(struct text *path);

// Creates and locks this process's file. Returns its descriptor or a negative error, and its name.
int run_create_file(struct text *path);

// The same under another name, when `path` has been taken. Changes `path`.
int run_create_beside(struct text *path);

// Names the file of the last program that `pid` ran, if it made one. Any thread may call.
bool run_find_last_file(struct text *path, uint32_t pid);

// In place of a file, if the run has an output pipe. Returns 0 or a negative error.
int run_open_output_pipe(struct text *path);

// "RUN_VARIABLE=...", for programs that this one executes.
const char *run_environment_entry(void);

#endif
