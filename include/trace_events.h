// The events that a process was sampled on, such as page faults. The terms of trace_format.h apply.
//
// An event's values are in rows of the kinds TRACE_ROW_EVENT and TRACE_ROW_EVENT_TOTALS. That holds
// for the header's `event` too, although the records' `self` also counts that one.
//
// The sampler in `cprof run` never counts an event in `self`. If the header names an event, the
// sampler's threads have no time, and their weights are that event's rows. Their rows at record 0
// are on no stack.
#ifndef CPROF_TRACE_EVENTS_H
#define CPROF_TRACE_EVENTS_H

#include "trace_format.h"

// For each: its number's name, perf's name, and another that perf accepts. The numbers count from 1
// in this order, so a new event goes last. A reader skips a number that it does not know.
#define TRACE_EACH_EVENT(EVENT)                                                                    \
    EVENT(PAGE_FAULTS, "page-faults", "faults")                                                    \
    EVENT(MINOR_FAULTS, "minor-faults", NULL)                                                      \
    EVENT(MAJOR_FAULTS, "major-faults", NULL)                                                      \
    EVENT(CONTEXT_SWITCHES, "context-switches", "cs")                                              \
    EVENT(CPU_MIGRATIONS, "cpu-migrations", "migrations")                                          \
    EVENT(CYCLES, "cycles", "cpu-cycles")                                                          \
    EVENT(INSTRUCTIONS, "instructions", NULL)                                                      \
    EVENT(CACHE_REFERENCES, "cache-references", NULL)                                              \
    EVENT(CACHE_MISSES, "cache-misses", NULL)                                                      \
    EVENT(BRANCHES, "branches", "branch-instructions")                                             \
    EVENT(BRANCH_MISSES, "branch-misses", NULL)

// CPU time is in no list and in no row, but may be asked for beside the others.
enum trace_event {
    TRACE_EVENT_CPU_TIME,
#define EVENT(id, name, alias) TRACE_EVENT_##id,
    TRACE_EACH_EVENT(EVENT)
#undef EVENT
        TRACE_EVENT_LIMIT
};

// The numbers of the events that were counted, in the order asked for, up to the first 0. A trace
// with several such segments has the events of them all.
struct trace_events {
    struct trace_segment segment;
    uint8_t events[48];
};

_Static_assert(sizeof(struct trace_events) == 64, "released layout");

static inline const char *trace_event_name(enum trace_event event, int is_alias)
{
#define EVENT(id, name, alias) {name, alias},
    static const char *const names[][2] = {{"cpu-clock", "task-clock"}, TRACE_EACH_EVENT(EVENT)};
#undef EVENT

    return names[event][is_alias];
}

#endif
