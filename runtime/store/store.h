// This process's trace: its header, and segments that are updated in place once handed out.
//
// Any thread may call, with signals blocked. The first fault prints the process's one warning.
#ifndef CPROF_STORE_STORE_H
#define CPROF_STORE_STORE_H

#include <stdbool.h>

#include "trace_format.h"

// Creates the file, and fills in the header from `settings` and from what the system knows. In a
// forked child, leaves the parent's file first, and is paused if the parent was at the fork.
bool store_open(const struct trace_header *settings);

// Before a thread stores anything after a wait. Makes sure that no store will need a block that the
// disk lacks; a thread that is timing calls also checks that every 10 ms. False once the file has
// been overwritten: recording must then stop.
bool store_is_usable(void);

// Appends a segment of `least` to `most` bytes that starts as a copy of `contents`, which has
// `least` bytes and gives its type and thread. Command, module and name segments are sealed.
// Returns NULL once the file cannot grow.
void *store_append(const struct trace_segment *contents, size_t least, size_t most);

// Asks the sampler in `cprof run`, which takes `hz` samples a second, to append to this trace, and
// to finish it once the process is gone. False for a trace that cannot be shared.
bool store_share(uint32_t hz);

// Tells that sampler to leave this process alone.
void store_decline_sampler(bool covers_past);

// Notes why calls are being dropped. `error` is negative, or 0.
void store_note_loss(enum trace_loss loss, int error);

// The same, with no warning, lock or system call. Signals need not be blocked.
void store_note_loss_in_place(enum trace_loss loss);

// Notes in the header that this is being measured.
void store_note_probe(enum trace_probe probe);

void store_note_flag(enum trace_process_flag flag);

// Clears TRACE_PROCESS_WITHOUT_HOOKS. If `timing` is not NULL, the header takes its timing and
// rate, and gains its flags.
void store_note_hooks(const struct trace_header *timing);

// Counts a call that is counted nowhere else. Takes no lock, so signals need not be blocked.
void store_drop_call(void);

// Notes that the process is alive, refines the clock's rate, and writes out a buffered trace.
void store_refresh(void);

// The same, and writes it out even if that is not yet due.
void store_flush(void);

// Before a seccomp filter that keeps the file from growing: maps much room, which takes no disk.
void store_add_room(void);

// Unmaps most of what is left of that.
void store_give_up_room(void);

// Before store_finish, if store_note_ending will follow it.
void store_await_status(void);

// At a normal exit. Calls made later are still recorded.
void store_finish(void);

// Just before the process exits or executes another program. `ending` is as in trace_outcome.h.
void store_note_ending(uint32_t ending);

// Before that, for an exec: counts `program` as lost if it will be. See exec_loss.h.
void store_foresee_exec(const char *program, const char *search);

// Takes both back, for a process that goes on after all.
void store_retract_ending(void);

// Only the note, where there is no stack for more. Takes no lock, so signals need not be blocked.
void store_note_ending_in_place(uint32_t ending);

// In a forked child, at once: the descriptor is the parent's.
void store_close_descriptor(void);

#endif
