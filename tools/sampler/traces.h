// Which trace each process's samples go to, and when a trace is finished.
#ifndef CPROF_SAMPLER_TRACES_H
#define CPROF_SAMPLER_TRACES_H

#include "tools/sampler/recording.h"

// The trace of a process that is gone, until nothing maps it and its spare room can be given back.
struct closing_trace {
    struct shared_trace trace;
    uint64_t deadline;
};

struct traces {
    struct tasks *tasks;
    uint32_t first_pid;
    bool first_has_ended;
    struct destination home;
    char *home_path; // or NULL
    bool is_home_closed;
    bool has_lost_samples; // as a trace could not take them
    bool records_all;      // also the processes that have traces of their own
    bool has_met_hooks;    // in any process
    ARRAY(struct closing_trace) closing;
    char *programs_trace; // of the image that the first process runs or ended in; or NULL
};

void traces_init(struct traces *traces, struct tasks *tasks, uint32_t first_pid, uint64_t time);

// Makes a trace that the `cprof` command has written the home. The first process's next image to be
// recorded is that trace's own.
void traces_take_home(struct traces *traces, const struct shared_trace *trace, uint64_t time);

// For a process that has none, once its program is mapped.
void traces_start_recording(struct traces *traces, struct task_process *process);

// A process shows by its mappings that it has a trace, and that it wants its samples there. Its
// threads are accounted for up to `time`.
void traces_note_mapping(struct traces *traces, struct task_process *process,
                         const struct perf_mapping *mapping, uint64_t time);

// The image has ended at `time`, and has only its last thread left.
void traces_end_image(struct traces *traces, struct task_process *process, bool is_exec,
                      uint64_t time);

// A process runs on, but the kernel has ended its events.
void traces_note_escape(struct traces *traces);

// Before the records up to `time` are handled.
void traces_catch_up(struct traces *traces, uint64_t time);

// Once the threads are accounted for up to `time`. With `is_last`, nothing is held back.
void traces_write(struct traces *traces, uint64_t time, bool is_last);

// Whether a process is being written to a trace that someone may still read.
bool traces_are_in_use(const struct traces *traces);

// Finishes the home, with the processes that it has so far.
void traces_close_home(struct traces *traces, uint64_t time);

#endif
