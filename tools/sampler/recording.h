// The samples and times of one process image, on their way into a trace.
//
// A script may start thousands of processes. So once many have ended, the later ones of a program
// form groups: each goes on in the recording of an ended one, and its threads take over those
// records.
#ifndef CPROF_SAMPLER_RECORDING_H
#define CPROF_SAMPLER_RECORDING_H

#include "tools/sampler/thread_recording.h"

// In the home, from each thread's `start`. The process has mapped its program.
void recording_start(struct task_process *process, struct destination *home);

// Whether nothing of it is in a trace yet.
bool recording_is_unwritten(const struct task_process *process);

// The process has made `destination`, and owns it. Its recording, which is unwritten, goes there.
void recording_move(struct task_process *process, struct destination *destination);

// A process is not written while it is very young, unless `writes_all`: it may yet make a trace.
void recording_write(struct task_process *process, uint64_t time, bool writes_all);

// Ends its threads at their `since`, and writes what is left. `flags` are of a sampled process.
void recording_finish(struct task_process *process, uint32_t flags);

// The same for one that has executed another program: an image that has no sample is left out, and
// its time goes on in its thread's `start`.
void recording_finish_at_exec(struct task_process *process);

// Writes no more.
void recording_abandon(struct task_process *process);

// Writes what has had to wait of the processes that have ended.
void recordings_write_ended(struct destination *destination);

void recordings_free_ended(struct destination *destination);

#endif
