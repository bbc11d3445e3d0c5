// The timeline's events that only watched calls have. timeline_events.h says how events are
// written.
#ifndef CPROF_HOT_WATCHED_EVENTS_H
#define CPROF_HOT_WATCHED_EVENTS_H

#include "runtime/hot/watched_call.h"
#include "runtime/os/arch.h"
#include "trace_timeline.h"

// The size of the event for these values of a call: 0 if it has none.
HOT_INLINE size_t timeline_size_of_values(const struct watched_call *call,
                                          enum trace_values_role role)
{
    size_t size = role == TRACE_VALUES_RESULT ? call->result_size : call->arguments_size;

    return size != 0 ? sizeof(struct trace_values_event) + size : 0;
}

HOT_INLINE void write_values_event(uintptr_t place, size_t size, const struct watched_call *call,
                                   enum trace_values_role role, uint16_t left_out)
{
    typedef uint64_t word __attribute__((aligned(2), may_alias));
    const uint64_t *from = role == TRACE_VALUES_RESULT ? call->result : call->arguments;
    volatile word *to = (word *)place;

    // Its fields in one store, with no role yet.
    *to = (TRACE_EVENT_VALUES << 4 | (size / sizeof(uint16_t) - 1) << 8) |
          (uint64_t)call->watch << 32 | (uint64_t)left_out << 48;
    IN_ORDER();
    for (size_t index = 1; index < size / sizeof *to; index++)
        to[index] = from[index - 1];
    IN_ORDER();
    ((struct trace_values_event *)place)->role = role;
}

// For where there is room, and no signal handler can write an event.
HOT_INLINE void timeline_put_values(const struct watched_call *call, enum trace_values_role role)
{
    size_t size = timeline_size_of_values(call, role);
    uintptr_t place = hot.cursor;

    hot.cursor = place + size;
    if (size != 0)
        write_values_event(place, size, call, role, 0);
}

// False if it must be left to the slow path. The event is longer than the slack, so its room is
// checked again once it has been taken.
HOT_INLINE bool timeline_note_values_quickly(const struct watched_call *call,
                                             enum trace_values_role role, size_t size,
                                             uint16_t left_out)
{
    uintptr_t limit = __atomic_load_n(&hot.cursor_limit, __ATOMIC_RELAXED);

    if (hot.cursor + size > limit)
        return false;
    uintptr_t place = arch_thread_fetch_add(&hot.cursor, size);

    if (place + size > limit || limit != __atomic_load_n(&hot.cursor_limit, __ATOMIC_RELAXED))
        return false;
    write_values_event(place, size, call, role, left_out);
    return true;
}

// Likewise. Under a minimum duration they are written once the call is shown.
HOT_INLINE bool timeline_note_arguments_quickly(const struct frame *top)
{
    uint16_t left_out = hot.unstated_ticks < UINT16_MAX ? hot.unstated_ticks : UINT16_MAX;

    if (hot.least_shown != 0 || top->level > hot.level_limit)
        return true;
    hot.unstated_ticks -= left_out;
    return timeline_note_values_quickly(
        top->watched, TRACE_VALUES_ARGUMENTS,
        sizeof(struct trace_values_event) + top->watched->arguments_size, left_out);
}

#endif
