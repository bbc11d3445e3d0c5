#include "runtime/process/control.h"

#include "runtime/hot/hot_state.h"
#include "runtime/hot/probe.h"
#include "runtime/settings/settings.h"
#include "runtime/store/live_control.h"

static uint64_t due_ns;

static void refresh(void)
{
    uint64_t interval_ns = settings.snapshot_interval_ns;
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

void control_prepare(void)
{
    static struct probe probe = {.start = start, .refresh = refresh};

    probe_add(&probe);
}
