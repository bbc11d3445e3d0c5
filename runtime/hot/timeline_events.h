// Writes single events of the calling thread's timeline, at `hot.cursor`.
//
// A signal handler may interrupt any instruction. Room is taken in one step, and an event counts
// only once it is whole.
#ifndef CPROF_HOT_TIMELINE_EVENTS_H
#define CPROF_HOT_TIMELINE_EVENTS_H

#include "runtime/hot/hot_state.h"
#include "trace_timeline.h"

// After `hot.cursor_limit`, for hooks that were interrupted between checking it and taking room.
enum { TIMELINE_SLACK = 160 };

// Whether it lies two levels above the frame before it, unless it is hidden. That is so for the
// first call that a signal handler shows: the interrupted hook may be about to use the level
// between.
static inline bool timeline_skips_level(const struct frame *frame)
{
    return frame->interrupted != NULL && frame->previous->level == frame->interrupted->level;
}

// The caller has checked that there is room.
void *timeline_reserve(size_t size);
void timeline_write_time(void *place, uint64_t ticks, int64_t clock);
void timeline_write_costs(void *place);
void timeline_write_open(void *place, const struct frame *frame, enum trace_opening opening);
void timeline_write_close(void *place, uint32_t level, enum trace_closing closing);
void timeline_write_note(void *place, struct trace_note_event note); // its head is left 0

// These return false if the event must be left to the slow path. An entry or an exit comes before
// its time is charged.
HIDDEN bool timeline_enter_quickly(struct frame *frame, const struct node *node, uint64_t now);
HIDDEN bool timeline_exit_quickly(const struct frame *frame, uint64_t now);
bool timeline_note_quickly(uint32_t name, int64_t value);

#endif
