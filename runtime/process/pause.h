// Pausing. The hooks then keep the shadow stack and nothing else.
//
// A process is paused through its trace, by itself or from outside. That changes the epoch, and
// each thread accounts for the pause when it next takes the slow path. All these run there.
#ifndef CPROF_PROCESS_PAUSE_H
#define CPROF_PROCESS_PAUSE_H

#include "runtime/process/thread.h"

// Takes what was paused, since the thread's last hook and up to `now`, out of its time. Sets
// `thread->paused` to the present state. The epoch must have been read first.
struct gap pause_catch_up(struct thread *thread, uint64_t now);

// Counts this much of the thread's time as paused.
void pause_add_ticks(uint64_t ticks);

// The thread's time starts again from `now`.
void pause_note_time(uint64_t now);

// How long the whole process has been paused so far. This one needs no slow path.
uint64_t pause_process_ticks(void);

// These take effect when the thread next takes the slow path.
void pause_set_process(bool paused);
void pause_set_thread(struct thread *thread, bool paused);

#endif
