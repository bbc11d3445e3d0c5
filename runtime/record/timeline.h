// The slow path's part of a thread's timeline: what the hooks' short events cannot say.
//
// These are about the calling thread and its current stack, run on the slow path, and do nothing
// unless it has a timeline. With a minimum duration the hooks write nothing, and a call is shown
// once the slow path finds that it has lasted long enough.
//
// The slow path may run inside a signal handler, while a hook is between writing its event and
// moving the top of the stack. If it tells a reader which calls are open, it may be one out. So it
// is wary: hooks stay on the slow path until the interrupted one must have finished. If the top has
// moved by itself meanwhile, the open calls are told again.
//
// In a pause no call begins on the timeline. Those that have had recorded time stay open on it, so
// that their ends are written, and are suspended only when recording resumes. The stack's clock
// stands still meanwhile, which tells them from the calls entered in the pause.
#ifndef CPROF_RECORD_TIMELINE_H
#define CPROF_RECORD_TIMELINE_H

#include "runtime/hot/timeline_events.h"
#include "runtime/record/unnoted_waits.h"

struct timeline {
    struct trace_chunk *chunk;
    uint32_t thread, chunks;
    bool is_paused;
    bool has_told_stack;     // a reader has the current stack's calls open
    struct moment stated;    // by this pass's latest event
    struct moment paused_at; // in a pause: the stack's clock, and the ticks of the last event
    uint64_t paused_ticks;   // the thread's, at its last pass
    int64_t entry_cost, exit_cost;
    uintptr_t kept_cursor, kept_limit; // from a pause until the next event; else the limit is 0
    unsigned wary_passes;              // that are left
    const struct frame *last_top;      // at the end of a wary pass
    struct unnoted_waits waits;
};

// Sets `hot` up for a new thread.
void timeline_start(struct timeline *timeline, uint32_t thread);

// Whether it must take the slow path.
bool timeline_wants_next_hook(void);

// The mode for hooks that read the processor's counter.
unsigned timeline_mode(void);

// By any thread, once its own is gone.
void timeline_release(struct timeline *timeline);

// Once the time up to the slow path has been charged. `root` is the stack's.
void timeline_begin_slow_path(const struct frame *root, bool paused);

// Before the thread's time starts again, and after.
void timeline_make_room(void);
void timeline_end_slow_path(void);

// The top frame is new, or has been opened again.
void timeline_open(enum trace_opening opening);

// Before the calls above `frame` leave the stack.
void timeline_close_above(const struct frame *frame, enum trace_closing closing);

// Before the top call returns.
void timeline_close_top(void);

// After the calls above `frame` have come back.
void timeline_continue_above(const struct frame *frame);

// Shows the open calls that have lasted long enough.
void timeline_catch_up(void);

// Notes the process's CPU time, memory and page faults, if they are due or `at_end`.
void timeline_note_usage(bool at_end);

// Those of the top call, which has been entered since the last pass.
void timeline_note_arguments(void);

// The top call has waited, up to about the moment that `wait` gives.
void timeline_note_wait(struct unnoted_wait wait);

void timeline_note(enum trace_note note, uint32_t name, int64_t value);

#endif
