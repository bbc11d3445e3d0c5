#include "runtime/core/control.h"

#include "runtime/core/probe.h"
#include "runtime/core/variables.h"
#include "runtime/os/duration.h"
#include "runtime/store/steering.h"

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
        __atomic_store_n(&due_ns, steering_snapshot_if_due(interval_ns), __ATOMIC_RELAXED);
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

    if (text != NULL && duration_parse(text, &wanted) && wanted >= LEAST_INTERVAL_NS)
        interval_ns = wanted;
    else if (text != NULL)
        variable_reject(VARIABLE, "a time of at least 10ms, such as 5s");
    probe_add(&probe);
}
