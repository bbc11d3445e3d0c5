// The samples and times of a process's threads. recording.h has the process's own part.
//
// A task is passed to these only if its process has a recording. Calls come in order of time.
#ifndef CPROF_SAMPLER_THREAD_RECORDING_H
#define CPROF_SAMPLER_THREAD_RECORDING_H

#include "tools/sampler/destination.h"
#include "tools/sampler/sampled_stacks.h"
#include "trace_sampled_process.h"

struct recording {
    struct destination *destination;
    struct trace_sampled_process *process; // NULL if it is the destination's owner
    uint64_t process_offset;               // of that segment, or 0
    bool can_write;                        // all that must come before its threads is written
    uint64_t program;                      // its executable's key, or 0
    bool is_group;                         // later processes of that program go on in it
    struct recorded_modules modules;
    uint64_t samples;

    // Of threads that have ended: those that are not written yet; and those kept for their records.
    ARRAY(struct thread_recording *) unwritten, kept;
    uint64_t ended_threads, ended_records;
};

// It begins at the task's `start`.
void recording_start_thread(struct task *task);

// It ends at the task's `since`, which becomes its `start`.
void recording_end_thread(struct task *task);

// Forgets what has not been written.
void recording_drop_thread(struct task *task);

// Whether it has no sample, is in no trace, and was never paused.
bool recording_thread_is_empty(const struct task *task);

// After its recording has got another destination, and its process has told where the runtime is.
void recording_note_move(struct task *task);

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

// The same for an event's record. Unless `knows_code`, its stack cannot be unwound.
void recording_add_event(struct task *task, const struct perf_record *record, bool knows_code);

// After it has left its processor.
void recording_note_switch(struct task *task);

// Whether it is in a wait that has not been looked at.
bool recording_needs_look(const struct task *task);

// Looks where it is blocked. Such looks at it are `interval_ns` apart.
void recording_look_at_blocked(struct task *task, uint64_t interval_ns);

// Unless `writes_all`, a young thread waits for its first sample.
void recording_write_thread(struct task *task, bool writes_all);

// Returns whether all are written.
bool recording_write_ended_threads(struct recording *recording);
void recording_free_ended_threads(struct recording *recording);

#endif
