// The values of the settings in table.inc, read once. A bad one gets a line on stderr and its
// default.
#ifndef CPROF_SETTINGS_SETTINGS_H
#define CPROF_SETTINGS_SETTINGS_H

#include "runtime/os/perf_events.h"
#include "runtime/os/text.h"
#include "runtime/run/sampler_offer.h"
#include "trace_format.h"

// What `cprof run --light` samples of this process. A CPU timer in the process sees to the rest.
enum outside_sampler { OUTSIDE_NOTHING, OUTSIDE_USER_TIME, OUTSIDE_ALL_TIME };

struct settings {
    unsigned clock; // enum clock_wish
    enum trace_timing timing;
    uint64_t record_budget;

    struct event_list events;       // those that can be counted
    const struct perf_event *event; // what the records' `self` counts: their first; NULL for time
    uint64_t sample_hz;
    struct sampler_offer sampler_offer;
    bool samples_without_hooks;           // by the timer: `cprof run` has no sampler to offer
    bool may_be_followed;                 // by a sampler, even if its offer does not hold here
    enum outside_sampler outside_sampler; // settled anew for each trace: see invitation.h

    bool filtered; // by any of the next three
    uint64_t depth;
    struct text include, exclude;
    bool throttle;

    bool paused;                   // at the start
    uint64_t snapshot_interval_ns; // or 0
    bool skips_leak_scan;
    uint32_t wanted_wrappers; // TRACE_WANTS_ bits

    struct {
        struct text directory; // empty for none
        uint64_t mb;
        bool is_off;
    } cache;

    struct {
        bool wanted;
        uint64_t least_ns, ring_mb; // 0 if not set
        uint64_t depth;             // UINT32_MAX if not set
    } timeline;

    struct text watch;     // empty unless functions are watched
    struct text describer; // see trace_arguments.h
};

extern struct settings settings;

// Also finds the process's run. Signals must be blocked.
void settings_read(void);

// Lets the programs that this one executes find its run.
void settings_export_run(void);

#endif
