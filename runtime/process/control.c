#include "runtime/process/control.h"

#include "runtime/hot/hot_state.h"
#include "runtime/hot/probe.h"
#include "runtime/os/duration.h"
#include "runtime/settings/settings.h"
#include "runtime/settings/variables.h"
#include "runtime/store/live_control.h"

#define VARIABLE "CPROF_SNAPSHOT_EVERY"

enum { LEAST_INTERVAL_NS = 10000000 };

static uint64_t interval_ns; // or 0
static uint64_t due_ns;

static void refresh(void)
{
    uint64_t due = __atomic_load_n(&due_ns, __ATOMIC_RELAXED);

    // The process's other threads need not wait for this one.
    if (interval_ns != 0 && clock_read_ns(CLOCK_MONOTONIC) >= due &&
        __atomic_compare_exchange_n(&due_ns, &due, UINT64_MAX, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        __atomic_store_n(&due_ns, steering_snapshot_if_due(interval_ns, &hot.live->last_ticks),
                         __ATOMIC_RELAXED);
}

static void start(bool forked)
{
    (void)forked;
    steering_start();
    due_ns = 0;
}

void control_read_settings(void)
{
    static struct probe probe = {.start = start, .refresh = refresh};
    const char *text = variable_text(VARIABLE);
    uint64_t wanted;

    probe_add(&probe);
    if (text == NULL)
        return;
    if (!duration_parse(text, &wanted) || wanted < LEAST_INTERVAL_NS)
        variable_reject(VARIABLE, "a time of at least 10ms, such as 5s");
    else if (settings.timing == TRACE_TIMING_NONE) // nothing would notice that one is due
        variable_reject(VARIABLE, "CPROF_TIME=cycles or samples with it");
    else
        interval_ns = wanted;
}
