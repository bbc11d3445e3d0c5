// The layout of a timeline's segments and events. The terms of trace_format.h apply.
// docs/trace-format.md says how to put a thread's timeline together from them.
#ifndef CPROF_TRACE_TIMELINE_H
#define CPROF_TRACE_TIMELINE_H

#include "trace_format.h"

// A piece of one thread's timeline, of at most 16 MiB. A ring hands a chunk from thread to thread,
// so the segment's own `thread` is 0. No seal covers it.
//
// Followed by events, in 16-bit units, to the segment's end. No event spans two chunks.
struct trace_chunk {
    struct trace_segment segment;
    uint32_t thread; // the thread's number; 0 while the chunk is changing hands
    uint32_t number; // among that thread's chunks, from 1
};

// An event's kind is in the lowest set bit of its first unit. A unit of 0 is skipped: a chunk's
// tail is unused, and an event may have been reserved and never written.
//
// A reader keeps the time (`ticks`), the stack's own time with overhead left out (`clock`), and the
// open calls. An entry or an exit adds its delta to `ticks`, and its delta less its hook's cost to
// `clock`. An exit then ends the top call. An entry opens a call one level above the top call, or
// at level 1.
enum {
    TRACE_EVENT_EXIT = 1,  // bits 1-15 are the delta
    TRACE_EVENT_CHILD = 2, // an entry: bits 2-6 pick a child of the top call, 7-15 are the delta
    TRACE_EVENT_ENTRY = 4, // two units: bits 3-22 are the record's id, 23-31 the delta
    TRACE_EVENT_DELAY = 8, // bits 4-15, shifted by TRACE_DELAY_SHIFT, are added to both times
    // With none of those, bits 4-7 are a trace_long_event, and 8-15 count its units after this one.

    TRACE_DELAY_SHIFT = 9,
};

// A child is picked by its place, from 0 and in order of id, among all the records whose `parent`
// is the top call's `context` (or 0, with no call open). Folded and sample records have a place;
// stand-ins have none.

// A long event's `head` is its first unit, and its fields follow with no padding. A reader skips a
// kind that it does not know, and any units past the fields that it knows.
//
// In all kinds but TRACE_EVENT_COSTS, the field after `head` is stored last. While that field is 0
// the event is unfinished, and a reader skips it.
enum trace_long_event {
    TRACE_EVENT_TIME = 1,
    TRACE_EVENT_COSTS = 2,
    TRACE_EVENT_OPEN = 3,
    TRACE_EVENT_CLOSE = 4,
    TRACE_EVENT_NOTE = 5,
    TRACE_EVENT_VALUES = 6,
};

#define TRACE_PACKED __attribute__((packed))

// Sets both times.
struct TRACE_PACKED trace_time_event {
    uint16_t head;
    uint64_t ticks;
    int64_t clock;
};

// Sets the costs of the two hooks, in ticks.
struct TRACE_PACKED trace_costs_event {
    uint16_t head;
    int32_t entry, exit;
};

enum trace_opening {
    // A new call. It began at `ticks - (clock - start)`, or at the event before if that is later.
    TRACE_OPENING_ENTERED = 1,
    // It began earlier: on a suspended stack, during a pause, or before a fork.
    TRACE_OPENING_CONTINUED = 2,
    // It is open already. This ends nothing, and a reader that knows the whole stack ignores it.
    TRACE_OPENING_RESTATED = 3,
};

// Ends the calls at its level and above, unless it only restates. Then it opens a call.
struct TRACE_PACKED trace_open_event {
    uint16_t head;
    uint16_t opening; // an enum trace_opening
    uint32_t level;   // from 1; levels may skip
    uint32_t record;  // an id in the chunk's thread
    int64_t start;    // by `clock`
};

enum trace_closing {
    TRACE_CLOSING_ENDED = 1,     // each call has a duration
    TRACE_CLOSING_SUSPENDED = 2, // the stack was left; its calls may be continued, on any thread
    // The same stack is continued next, as when a pause ends. A call that comes back with the same
    // level, record and `start` is the same call.
    TRACE_CLOSING_HELD = 3,
};

// Closes the calls at its level and above, if there are any.
struct TRACE_PACKED trace_close_event {
    uint16_t head;
    uint16_t closing; // an enum trace_closing
    uint32_t level;
};

// What a note's `value` is.
enum trace_note {
    TRACE_NOTE_NAMED = 1,  // a mark, or a counter's value, as the kind of the name `name` says
    TRACE_NOTE_CPU_NS = 2, // this and the next two are of the whole process, so far
    TRACE_NOTE_RESIDENT_BYTES = 3,
    TRACE_NOTE_PAGE_FAULTS = 4,
    // Ticks of waiting, by the call that is on top at the note's moment. They are part of the open
    // calls' durations already. Unless the header has both TRACE_PROBE_CPU and
    // TRACE_PROBE_NOTED_WAITS, a call's waiting is unknown.
    TRACE_NOTE_BLOCKED = 5,
    TRACE_NOTE_PREEMPTED = 6,
};

// Has a moment of its own, and changes nothing for other events.
struct TRACE_PACKED trace_note_event {
    uint16_t head;
    uint16_t note;  // an enum trace_note
    uint32_t name;  // with TRACE_NOTE_NAMED, the id of a name
    uint64_t ticks; // its moment
    int64_t value;
};

enum trace_values_role {
    TRACE_VALUES_ARGUMENTS = 1, // of the top call
    TRACE_VALUES_RESULT = 2,    // likewise
    TRACE_VALUES_RESTATED = 3,  // the arguments of the call that was just restated or continued
    TRACE_VALUES_CUT = 4,       // none: the top call is about to end at a tail call
};

// Followed by a watched call's values, as trace_arguments.h records them, and then by zeros.
struct TRACE_PACKED trace_values_event {
    uint16_t head;
    uint16_t role;     // an enum trace_values_role
    uint16_t watch;    // the `number` of a struct trace_watch
    uint16_t left_out; // overhead since the last such event, in no delta: add it to `ticks`
};

#endif
