#include "runtime/process/process.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "runtime/code/names.h"
#include "runtime/code/ranges.h"
#include "runtime/code/stubs.h"
#include "runtime/hot/probe.h"
#include "runtime/measure/filters.h"
#include "runtime/measure/invitation.h"
#include "runtime/measure/patching.h"
#include "runtime/os/system.h"
#include "runtime/pairs/patcher.h"
#include "runtime/process/other_threads.h"
#include "runtime/process/pause.h"
#include "runtime/process/thread.h"
#include "runtime/record/chunks.h"
#include "runtime/run/run.h"
#include "runtime/settings/settings.h"
#include "runtime/store/live_control.h"
#include "runtime/store/store.h"

enum { LONGEST_COMMAND = 4096 };

struct process process;

static bool prepared;

static struct {
    struct trace_command head;
    char text[sizeof(struct utsname) + LONGEST_COMMAND];
} command;

// Read at the start, before the program can overwrite its arguments.
static void read_command(void)
{
    static struct utsname system;

    SYSTEM(uname, &system);
    size_t host_size = strlen(system.nodename);
    char *arguments = (char *)memcpy(command.text, system.nodename, host_size) + host_size;
    long size = system_read_text("/proc/self/cmdline", arguments, LONGEST_COMMAND);

    command.head.segment.type = TRACE_SEGMENT_COMMAND;
    command.head.host_size = (uint32_t)host_size;
    command.head.arguments_size = size > 0 ? (uint32_t)size + (arguments[size - 1] != '\0') : 0;
}

static void prepare(void)
{
    if (prepared)
        return;
    prepared = true;
    SYSTEM(madvise, &epoch, sizeof epoch, MADV_WIPEONFORK);
    memory_hide();
    settings_read();
    if (calls_are_pairs())
        probes_dismiss();
    read_command();
}

bool process_prepare(void)
{
    lock_acquire(&epoch.start_lock);
    prepare();
    bool first = !run.started;

    lock_release(&epoch.start_lock);
    return first;
}

static void forget_parent(void)
{
    unloads.under_way = unloads.readers = 0;
    warn_after_fork();
    memory_after_fork();
    suspended_stacks_after_fork();
    filters_after_fork();
    patching_after_fork();
    ranges_after_fork();
    chunks_start_process();
    records_start_process();
    threads_start_process();
}

static void list_events(void)
{
    struct trace_events list = event_list_describe(&settings.events);

    store_append(&list.segment, sizeof list, sizeof list);
}

static bool open_trace(bool forked)
{
    struct trace_header header = {
        .flags = (forked ? TRACE_PROCESS_FORKED : 0) |
                 (settings.filtered ? TRACE_PROCESS_FILTERED : 0) |
                 (calls_are_timed() ? TRACE_PROCESS_NESTS_TAIL_CALLS : 0) |
                 (patching_count() != 0 ? TRACE_PROCESS_THROTTLED : 0),
        .timing = settings.timing,
        .sample_hz = settings.timing == TRACE_TIMING_SAMPLES || calls_are_pairs()
                         ? (uint32_t)settings.sample_hz
                         : 0,
        .record_budget = (uint32_t)settings.record_budget,
        .depth_limit = DEPTH_LIMIT,
        .start_ticks = process.forked_at,
    };
    size_t size = sizeof command.head + command.head.host_size + command.head.arguments_size;

    if (settings.event != NULL)
        memcpy(header.event, perf_event_name(settings.event),
               strlen(perf_event_name(settings.event)));
    else if (settings.timing != TRACE_TIMING_NONE)
        header.probes = TRACE_PROBE_CPU;
    header.probes |= settings.wanted_wrappers;
    if (settings.timeline.wanted) {
        header.probes |= TRACE_PROBE_TIMELINE;
        header.timeline_min_ns = settings.timeline.least_ns;
        header.timeline_depth = (uint32_t)(settings.timeline.depth % UINT32_MAX);
        header.timeline_ring_mb = (uint32_t)settings.timeline.ring_mb;
    }
    if (!store_open(&header))
        return false;
    store_append(&command.head.segment, size, size);
    if (settings.events.count != 0)
        list_events();
    modules_start();
    names_start_again();
    if (calls_are_pairs())
        patcher_start();
    if (settings.paused && !forked)
        pause_set_process(true);
    live_control_start();
    invitation_start_process();
    probes_start(forked);
    other_threads_refresh(true);
    return true;
}

void process_start(void)
{
    lock_acquire(&epoch.start_lock);
    if (epoch.value == 0) {
        bool forked = process.generation++ != 0;

        prepare();
        if (forked) {
            forget_parent();
        } else {
            clock_choose(calls_are_timed() ? settings.clock : CLOCK_WISH_MONOTONIC);
            walker_prepare();
        }
        process.recording = (!forked || process.recording) && open_trace(forked);
        // Far from any epoch that the forking thread has seen.
        __atomic_store_n(&epoch.value, (uint64_t)process.generation << 40, __ATOMIC_RELEASE);
    }
    lock_release(&epoch.start_lock);
}

void process_export_run(void)
{
    lock_acquire(&epoch.start_lock);
    settings_export_run();
    lock_release(&epoch.start_lock);
}

void process_note_fork(void)
{
    epoch.value = 0;
    epoch.start_lock = (struct lock){0};
    process.forked_at = process.recording ? clock_now() : 0;
    if (hot.thread != NULL)
        sampler_note_fork(&hot.thread->sampler);
    hot.stub_key = 0;
    store_close_descriptor();
}

void process_stop(void)
{
    bool was_recording = epoch_has_begun() && process.recording;

    process.drops_calls |= was_recording;
    __atomic_store_n(&process.is_stopped, true, __ATOMIC_SEQ_CST);
    if (was_recording)
        store_note_loss_in_place(TRACE_LOSS_CONFINED);
    if (was_recording)
        stubs_change_key();
    epoch_advance();
}
