// The samples and times of one process image, on their way into its trace.
//
// A task is passed to these only if its process has a recording. Calls come in order of time.
#ifndef CPROF_SAMPLER_RECORDING_H
#define CPROF_SAMPLER_RECORDING_H

#include "tools/sampler/pauses.h"
#include "tools/sampler/tasks.h"
#include "tools/sampler/tree_writer.h"

struct recording {
    struct shared_trace trace;
    struct tree_writer writer;
    struct pauses pauses;
    uint64_t scanned;     // the offset up to which the process's own segments have been read
    struct map handovers; // an index of `handover_times`, by tid
    ARRAY(uint64_t) handover_times;
    uint64_t budget; // of records
    uint64_t samples;
    bool sees_kernel;

    // Of threads that have ended: those that are not written yet; and those kept for their records.
    ARRAY(struct thread_recording *) unwritten, kept;
    uint64_t ended_threads, ended_records;
};

// Sets `process->recording`, if the mapping that it made at `time` is an invitation.
void recording_start(struct task_process *process, const struct perf_mapping *mapping,
                     uint64_t time, bool sees_kernel);

// Reads what the process has noted, before its records up to `time` are handled. False if the trace
// cannot be written any more.
bool recording_catch_up(struct task_process *process, uint64_t time);

// These begin and end at the task's `since`.
void recording_start_thread(struct task *task);
void recording_end_thread(struct task *task);

// After the task's `since` has moved on, in one state.
void recording_note_time(struct task *task);

// A thread seems to run while a hypervisor has taken its processor away. So now and then this holds
// its CPU time to the kernel's clock, and counts the rest as preempted. Its `since` is the present.
void recording_check_cpu_time(struct task *task);

// Before it leaves TASK_BLOCKED.
void recording_note_waking(struct task *task);

// Charges a sample that was taken at its `since`.
void recording_add_sample(struct task *task, const struct perf_stack *stack,
                          const struct perf_following *following);

// Whether it is in a wait that has not been looked at.
bool recording_needs_look(const struct task *task);

// Looks where it is blocked. Such looks at it are `interval_ns` apart.
void recording_look_at_blocked(struct task *task, uint64_t interval_ns);

void recording_write(struct task_process *process, uint64_t time);

// With `is_gone`, its threads have been ended, the last at `time`, and the trace is finished.
// Otherwise it is left as it is. `trace` is the caller's to close.
void recording_stop(struct task_process *process, bool is_gone, uint64_t time,
                    struct shared_trace *trace);

#endif
