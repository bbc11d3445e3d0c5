// The events that a process was sampled on, such as page faults: see docs/trace-format.md.
#ifndef CPROF_TRACE_EVENTS_H
#define CPROF_TRACE_EVENTS_H

#include "trace_format.h"

enum { TRACE_MOST_EVENTS = 11 };

struct trace_event {
    char name[24]; // as perf spells it, padded with NULs
};

// Followed by `count` events. A row's `subject` is an index in this list.
struct trace_events {
    struct trace_segment segment;
    uint32_t count;
    uint32_t reserved_half;
    uint64_t reserved;
};

_Static_assert(sizeof(struct trace_event) == 24, "released layout");
_Static_assert(sizeof(struct trace_events) == 32, "released layout");

// A whole segment, with room for the longest list that is written today.
struct trace_event_list {
    struct trace_events head;
    struct trace_event events[TRACE_MOST_EVENTS];
};

#endif
