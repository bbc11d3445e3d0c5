// Counts waits and throws. Only a row's own thread writes it.
#include <sys/auxv.h>

#include "runtime/probes/bindings.h"
#include "runtime/probes/entries.h"
#include "runtime/probes/row_lookup.h"
#include "runtime/probes/startup.h"
#include "runtime/probes/unwinding.h"
#include "runtime/process/pause.h"
#include "runtime/store/store.h"

// Callers of the oldest pthread_cond_wait must get libc's. All who wait lock a mutex too.
static const char *const wrapped[] = {"pthread_mutex_lock",
                                      "pthread_mutex_timedlock",
                                      "pthread_mutex_clocklock",
                                      "pthread_rwlock_rdlock",
                                      "pthread_rwlock_timedrdlock",
                                      "pthread_rwlock_clockrdlock",
                                      "pthread_rwlock_wrlock",
                                      "pthread_rwlock_timedwrlock",
                                      "pthread_rwlock_clockwrlock",

                                      "pthread_cond_clockwait",
                                      "mtx_lock",
                                      "mtx_timedlock",
                                      "cnd_wait",
                                      "cnd_timedwait",
                                      "__cxa_throw",
                                      NULL};

static const char *const unwrapped[] = {NULL};

// Of a C++ library that is linked statically. A sanitizer has a __cxa_throw too, and passes it on.
static const char *const copies[] = {"__cxa_allocate_exception", NULL};

static struct bindings bindings;

static void start(bool forked)
{
    struct module *executable = module_at(getauxval(AT_ENTRY));

    if (!forked && executable != NULL)
        unseen_look_for_copy(TRACE_PROBE_LOCKS, executable, copies);
    bindings_start(&bindings, forked);
    unseen_start(TRACE_PROBE_LOCKS);
    store_note_probe(TRACE_PROBE_LOCKS);
    store_note_probe(TRACE_PROBE_THROWS);
}

static void refresh(void)
{
    bindings_refresh(&bindings);
}

static void review(void)
{
    bindings_review(&bindings);
}

void cprof_hook_locks_start(uintptr_t wrappers)
{
    static struct probe probe = {
        .start = start, .refresh = refresh, .review = review, .finish = review};

    bindings.probe = TRACE_PROBE_LOCKS;
    bindings.wrapped = wrapped;
    bindings.unwrapped = unwrapped;
    bindings.wrappers = wrappers;
    unwinding_leave_out(wrappers);
    probe_register(&probe);
}

void cprof_hook_wait_begin(struct open_wait *wait, enum trace_row_kind kind, const void *subject,
                           const struct caller *caller)
{
    uint64_t began = probe_begin_work();

    wait->row = row_lookup(caller, kind, (uintptr_t)subject);
    wait->generation = process.generation;
    if (wait->row != NULL)
        wait->row->wait.count++;
    probe_end_work(began);
    if (wait->row != NULL) {
        wait->paused_ticks = pause_process_ticks();
        wait->began_ns = clock_read_ns(CLOCK_MONOTONIC);
    }
}

void cprof_hook_wait_end(const struct open_wait *wait, bool refused)
{
    if (wait->row == NULL || !generation_is_current(wait->generation))
        return;
    struct trace_wait_values *values = &wait->row->wait;

    if (refused) {
        values->count--;
        return;
    }
    uint64_t ns = clock_read_ns(CLOCK_MONOTONIC) - wait->began_ns;
    uint64_t paused = pause_process_ticks();

    if (paused > wait->paused_ticks) {
        uint64_t paused_ns = clock_ns_in(paused - wait->paused_ticks);

        ns -= paused_ns < ns ? paused_ns : ns;
    }
    values->ns += ns;
    if (ns > values->longest_ns)
        values->longest_ns = ns;
}

void cprof_hook_throw(const struct caller *caller)
{
    uint64_t began = probe_begin_work();
    struct trace_row *row = row_lookup(caller, TRACE_ROW_THROW, 0);

    if (row != NULL)
        row->wait.count++;
    probe_end_work(began);
}
