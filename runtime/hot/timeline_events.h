// Writes single events of the calling thread's timeline, at `hot.cursor`.
//
// A signal handler may interrupt any instruction. Room is taken in one step, and an event counts
// only once it is whole.
#ifndef CPROF_HOT_TIMELINE_EVENTS_H
#define CPROF_HOT_TIMELINE_EVENTS_H

#include "runtime/hot/watched_call.h"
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
void timeline_write_open(void *place, struct trace_open_event open); // its head is left 0
void timeline_write_close(void *place, uint32_t level, enum trace_closing closing);
void timeline_write_note(void *place, struct trace_note_event note); // likewise

// The size of the event for these values of a call: 0 if it has none.
static inline size_t timeline_size_of_values(const struct watched_call *call,
                                             enum trace_values_role role)
{
    size_t size = role == TRACE_VALUES_RESULT ? call->result_size : call->arguments_size;

    return size != 0 ? sizeof(struct trace_values_event) + size : 0;
}

// These take their room themselves, where no signal handler can write an event. A step enters the
// record `id`, or with 0 is an exit; it is for a stack whose clock is the time.
void timeline_put_values(const struct watched_call *call, enum trace_values_role role,
                         uint16_t left_out);
void timeline_put_step(uint32_t id, uint64_t delta, uint64_t now);

// These return false if the event must be left to the slow path. An entry or an exit comes before
// its time is charged.
HIDDEN bool timeline_enter_quickly(struct frame *frame, const struct node *node, uint64_t now);
HIDDEN bool timeline_exit_quickly(const struct frame *frame, uint64_t now);
bool timeline_note_quickly(uint32_t name, int64_t value);
bool timeline_note_arguments_quickly(const struct frame *top);

#endif
