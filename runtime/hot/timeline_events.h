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

enum { LONGEST_DELAYED = 1 << 21 };

HOT_INLINE uint16_t delay_event(uint64_t delta)
{
    return (uint16_t)(delta >> TRACE_DELAY_SHIFT << 4 | TRACE_EVENT_DELAY);
}

HOT_INLINE uint16_t exit_event(uint64_t delta)
{
    return (uint16_t)(delta << 1 | TRACE_EVENT_EXIT);
}

// By one store.
HOT_INLINE void write_entry_event(void *place, uint32_t id, uint64_t delta)
{
    struct TRACE_PACKED {
        uint32_t both;
    } *event = place;

    event->both = (uint32_t)(delta << 23 | id << 3 | TRACE_EVENT_ENTRY);
}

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

// These return false if the event must be left to the slow path. An entry or an exit comes before
// its time is charged.
HIDDEN bool timeline_enter_quickly(struct frame *frame, const struct node *node, uint64_t now);
HIDDEN bool timeline_exit_quickly(const struct frame *frame, uint64_t now);
bool timeline_note_quickly(uint32_t name, int64_t value);

// Enters the record `id`, or is an exit. It is for a stack whose clock is the time, where
// there is room and no signal handler can write an event.
HOT_INLINE void timeline_put_step(uint32_t id, bool is_entry, uint64_t delta, uint64_t now)
{
    uint16_t *place = (uint16_t *)hot.cursor;

    if (UNLIKELY(delta >= LONGEST_DELAYED)) {
        timeline_write_time(place, now, (int64_t)now);
        place += sizeof(struct trace_time_event) / sizeof *place;
        delta = 0;
    } else if (delta > (is_entry ? LONGEST_ENTRY_DELTA : LONGEST_EXIT_DELTA)) {
        *place++ = delay_event(delta);
        delta %= 1 << TRACE_DELAY_SHIFT;
    }
    if (is_entry)
        write_entry_event(place, id, delta);
    else
        *place = exit_event(delta);
    hot.cursor = (uintptr_t)(place + 1 + is_entry);
}

#endif
