// The layout of a timeline's segments. docs/timeline-format.md gives the meaning.
#ifndef CPROF_TRACE_TIMELINE_H
#define CPROF_TRACE_TIMELINE_H

#include "trace_format.h"

// Followed by events, in 16-bit units, to the segment's end. A ring hands a chunk from thread to
// thread, so the segment's own `thread` is 0.
struct trace_chunk {
    struct trace_segment segment;
    uint32_t thread; // 0 while it is changing hands
    uint32_t number; // among that thread's chunks, from 1
};

// An event's kind is in the lowest set bit of its first unit. A unit of 0 is skipped.
//
// A reader keeps the time (`ticks`), the stack's own time with overhead left out (`clock`), and the
// open calls. An entry or an exit adds its delta to `ticks`, and its delta less its cost to
// `clock`. An entry's level is one more than that of the call below it, or 1.
enum {
    TRACE_EVENT_EXIT = 1,  // bits 1-15 are the delta
    TRACE_EVENT_CHILD = 2, // an entry: bits 2-6 pick a child of the top call, 7-15 are the delta
    TRACE_EVENT_ENTRY = 4, // two units: bits 3-22 are the record's id, 23-31 the delta
    TRACE_EVENT_DELAY = 8, // bits 4-15, shifted by TRACE_DELAY_SHIFT, are added to both times
    // With none of those, bits 4-7 are a trace_long_event, and 8-15 count its units after this one.

    TRACE_DELAY_SHIFT = 9,
};

// A child is picked by its place, from 0 and in order of id, among all the records whose `parent`
// is the top call's `context` (or 0, with no call open). Stand-ins have no place.

enum trace_long_event {
    TRACE_EVENT_TIME = 1,
    TRACE_EVENT_COSTS = 2,
    TRACE_EVENT_OPEN = 3,
    TRACE_EVENT_CLOSE = 4,
    TRACE_EVENT_NOTE = 5,
    TRACE_EVENT_VALUES = 6,
};

#define TRACE_PACKED __attribute__((packed))

// Sets both times. `ticks` of 0 means that the event was never finished.
struct TRACE_PACKED trace_time_event {
    uint16_t head;
    uint64_t ticks;
    int64_t clock;
};

struct TRACE_PACKED trace_costs_event {
    uint16_t head;
    int32_t entry, exit;
};

enum trace_opening {
    TRACE_OPENING_ENTERED = 1,
    TRACE_OPENING_CONTINUED = 2, // it began earlier: on a suspended stack, or during a pause
    TRACE_OPENING_RESTATED = 3,  // it is open already, for a reader that has the chunk before
};

// First ends the calls at its level and above, unless it only restates. Levels may skip.
struct TRACE_PACKED trace_open_event {
    uint16_t head;
    uint16_t opening;
    uint32_t level;
    uint32_t record;
    int64_t start; // by `clock`
};

enum trace_closing {
    TRACE_CLOSING_ENDED = 1,
    TRACE_CLOSING_SUSPENDED = 2, // they may be continued
    TRACE_CLOSING_HELD = 3, // likewise, and the calls that are continued next are of this stack
};

// Closes the calls at its level and above.
struct TRACE_PACKED trace_close_event {
    uint16_t head;
    uint16_t closing;
    uint32_t level;
};

enum trace_note {
    TRACE_NOTE_NAMED = 1,  // a mark, or a counter's value
    TRACE_NOTE_CPU_NS = 2, // this and the next two are of the whole process
    TRACE_NOTE_RESIDENT_BYTES = 3,
    TRACE_NOTE_PAGE_FAULTS = 4,
    TRACE_NOTE_BLOCKED = 5, // this and the next: ticks of the call that is on top at its moment
    TRACE_NOTE_PREEMPTED = 6,
};

// Has a moment of its own, and changes nothing for other events.
struct TRACE_PACKED trace_note_event {
    uint16_t head;
    uint16_t note;
    uint32_t name;
    uint64_t ticks;
    int64_t value;
};

enum trace_values_role {
    TRACE_VALUES_ARGUMENTS = 1, // of the top call
    TRACE_VALUES_RESULT = 2,    // likewise
    TRACE_VALUES_RESTATED = 3,  // the arguments of the call that the event before has restated
    TRACE_VALUES_CUT = 4,       // none: the top call is about to end at a tail call
};

// Followed by a watched call's values, as trace_arguments.h records them, and then by zeros.
struct TRACE_PACKED trace_values_event {
    uint16_t head;
    uint16_t role;
    uint16_t watch;
    uint16_t left_out; // ticks of overhead since the last such event, which no delta has held
};

#endif
