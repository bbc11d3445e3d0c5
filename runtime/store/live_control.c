#include "runtime/store/live_control.h"

#include <errno.h>
#include <fcntl.h>

#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/run.h"
#include "runtime/run/snapshot.h"
#include "runtime/run/snapshot_turns.h"
#include "runtime/store/file.h"
#include "runtime/store/first_page.h"
#include "runtime/store/store.h"

// All under the lock. Static, as a thread's stack may be small.
static struct lock lock;
static struct member first = {.descriptor = -1}, own;
static struct trace_snapshot snapshot;
static bool warned;

static uint64_t due_ns; // when this process next asks whether a snapshot is due, by CLOCK_MONOTONIC

static bool is_first(void)
{
    return first_page_flags() & TRACE_PROCESS_FIRST;
}

static bool open_first(int flags)
{
    if (!output_pipe.is_chosen && member_open(&first, run.first.data, flags) == 0 &&
        first.header.run_id == run.id)
        return true;
    member_close(&first);
    return false;
}

void live_control_start(void)
{
    lock = (struct lock){0};
    first.descriptor = -1;
    due_ns = 0;
    if (is_first() || !open_first(O_RDONLY))
        return;
    member_close(&first);
    if (first.control.order > store_first_page.control.order)
        control_obey(&store_first_page.control, first.control.order, clock_now());
}

// The control segment that counts the run's snapshots. Without it, this process counts its own.
static struct trace_control *take_counter(void)
{
    lock_acquire(&lock);
    struct trace_control *shared = open_first(O_RDWR) ? member_map_control(&first) : NULL;

    return shared != NULL ? shared : &store_first_page.control;
}

static void give_back(struct trace_control *counter)
{
    if (counter != &store_first_page.control)
        member_unmap_control(counter);
    member_close(&first);
    lock_release(&lock);
}

static bool fail(const char *path, const char *reason)
{
    if (!warned)
        WARN("cannot take a snapshot: ", path, ": ", reason, ". The program runs on.");
    warned = true;
    return false;
}

static bool take(struct trace_control *counter, const char *name, bool of_run, uint64_t *last_ticks)
{
    if (output_pipe.is_chosen)
        return fail(file_path(), "it is a stream, which takes snapshots only under cprof run");
    store_flush();
    int error = member_open(&own, file_path(), O_RDONLY);

    if (error == -EACCES) // the program has changed to another user
        error = member_adopt(&own, file_path(), file_duplicate());
    if (error != 0)
        return fail(file_path(), string_for_error(error));
    bool is_ours = own.header.image_id == store_first_page.header.image_id;

    own.is_running = true; // even where files have no locks
    if (is_ours) {
        snapshot_begin(&snapshot, counter, name);
        *last_ticks = trace_snapshot_ticks(&snapshot, &store_first_page.header);
        error = of_run && counter != &store_first_page.control
                    ? snapshot_run(&snapshot, is_first() ? &own : &first)
                    : snapshot_process(&snapshot, &own);
    }
    member_close(&own);
    if (!is_ours)
        return fail(file_path(), "another trace has taken its name");
    return error == 0 || fail(snapshot_path(), string_for_error(error));
}

bool live_control_snapshot(const char *name, uint64_t *last_ticks)
{
    struct trace_control *counter = take_counter();
    bool taken = take(counter, name, false, last_ticks);

    give_back(counter);
    return taken;
}

// Returns when the next is due.
static uint64_t take_if_due_in_run(uint64_t interval_ns, uint64_t *last_ticks)
{
    struct trace_control *counter = take_counter();
    uint64_t began = snapshot_claim_turn(counter, interval_ns);

    if (began != 0) {
        take(counter, NULL, true, last_ticks);
        snapshot_end_turn(counter, interval_ns, began);
    }
    uint64_t next = snapshot_next_turn(counter, interval_ns);

    give_back(counter);
    return next;
}

void live_control_snapshot_if_due(uint64_t interval_ns, uint64_t *last_ticks)
{
    uint64_t due = __atomic_load_n(&due_ns, __ATOMIC_RELAXED);

    // The process's other threads need not wait for this one.
    if (interval_ns != 0 && clock_read_ns(CLOCK_MONOTONIC) >= due &&
        __atomic_compare_exchange_n(&due_ns, &due, UINT64_MAX, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        __atomic_store_n(&due_ns, take_if_due_in_run(interval_ns, last_ticks), __ATOMIC_RELAXED);
}
