// The events that can be sampled beside CPU time: their names, and how to ask the kernel for each.
//
// Signals must be blocked.
#ifndef CPROF_OS_EVENT_KINDS_H
#define CPROF_OS_EVENT_KINDS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "trace_events.h"

#define PERF_EVENT_NAMES                                                                           \
    "a list of cpu-clock, page-faults, minor-faults, major-faults, context-switches, "             \
    "cpu-migrations, cycles, instructions, cache-references, cache-misses, branches or "           \
    "branch-misses"

enum { MOST_EVENTS = TRACE_EVENT_LIMIT - 1, MOST_PMUS = 4 };

struct perf_event {
    enum trace_event number;
    uint32_t type, config;
    bool is_in_kernel; // a user who may not see the kernel would count none
};

// Each event once, in the order given.
struct event_list {
    unsigned count;
    const struct perf_event *events[MOST_EVENTS];
    bool has_cpu_time; // which is not among `events`
};

// Commas or spaces part the names, whose case and hyphens do not matter. False, with the list
// empty, if one is unknown or there is none. `text` may be NULL.
bool event_list_parse(struct event_list *list, const char *text);

// In a list that cannot be parsed, the event that its first unknown name may mean; or NULL.
const char *event_list_nearest(const char *text);

struct trace_events event_list_describe(const struct event_list *list);

static inline const char *perf_event_name(const struct perf_event *event)
{
    return trace_event_name(event->number, false);
}

// Looks for the kinds of core of a hybrid processor, each of which has a PMU. If `are_named` is
// false, forgets them: an older kernel cannot be told which is meant. One thread at a time may
// call.
void perf_event_find_pmus(bool are_named);

// How many descriptors the event needs in order to count on every core. NULL is CPU time.
unsigned perf_event_pmu_count(const struct perf_event *event);

// Without the kernel, context switches come as PERF_RECORD_SWITCH and not as samples.
bool perf_event_is_by_switch_records(const struct perf_event *event, bool with_kernel);

// `hz`, or half of the kernel's limit. The kernel lowers that by itself while it runs, refuses a
// rate above it, and throttles an event that reaches it within one tick.
uint64_t perf_event_allowed_rate(uint64_t hz);

// Fills in what is counted, and how often it is sampled. False if that needs the kernel.
bool perf_event_describe(const struct perf_event *event, unsigned pmu, uint64_t hz,
                         bool with_kernel, struct perf_event_attr *attributes);

// Where there are more events than counters, the kernel counts each in turn. This makes up for the
// turns that an event missed; `running_ns` is the sum over its PMUs.
uint64_t perf_event_scale(uint64_t weight, uint64_t enabled_ns, uint64_t running_ns);

#endif
