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
#include "runtime/os/safe_reads.h"
#include "runtime/os/system.h"
#include "runtime/pairs/patcher.h"
#include "runtime/process/other_threads.h"
#include "runtime/process/pause.h"
#include "runtime/process/thread.h"
#include "runtime/process/thread_watch.h"
#include "runtime/record/chunks.h"
#include "runtime/run/run.h"
#include "runtime/settings/settings.h"
#include "runtime/store/live_control.h"
#include "runtime/store/store.h"

enum { LONGEST_COMMAND = 4096, LEAST_CPU_NS = 10000000 };

struct process process;

static bool prepared;

// Of the process's clock: an earlier program's time, the loader's, and that of making the trace.
static uint64_t foreign_cpu_ns;
static uint64_t watched_since_ns; // by CLOCK_MONOTONIC, or 0

// While a process has no hooks, light mode may stand in for the timing that was asked for.
static struct stand_in {
    bool is_on, is_ending;
    int holders;
} stand_in;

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
    // The probes and the timeline need the shadow stack.
    stand_in.is_on = settings.samples_without_hooks && calls_are_timed() && !process.has_hooks &&
                     settings.wanted_wrappers == 0 && !settings.timeline.wanted;
    if (stand_in.is_on)
        settings.timing = TRACE_TIMING_LIGHT;
    read_command();
    foreign_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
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
    stand_in.holders = 0;
    foreign_cpu_ns = 0;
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

// The sampler outside sees to a process without hooks. But light mode adds the kernel's time if
// that one cannot, and with `samples`, hooks that come later need the time before them in their own
// trace. valgrind would complain of each walk.
static bool wants_sampling(void)
{
    const struct sampler_offer *offer = &settings.sampler_offer;

    if (!process.has_hooks && arch_is_valgrind())
        return false;
    if (calls_are_pairs())
        return offer->start_time == 0 || !offer->sees_kernel;
    return settings.timing == TRACE_TIMING_SAMPLES &&
           (offer->start_time == 0 || process.has_hooks || settings.events.count == 0);
}

// What a header says of the timing.
static struct trace_header describe_timing(void)
{
    bool is_sampled = settings.timing == TRACE_TIMING_SAMPLES || calls_are_pairs();

    return (struct trace_header){
        .flags = (settings.filtered && !stand_in.is_on ? TRACE_PROCESS_FILTERED : 0) |
                 (calls_are_timed() ? TRACE_PROCESS_NESTS_TAIL_CALLS : 0) |
                 (!process.has_hooks && wants_sampling() ? TRACE_PROCESS_WITHOUT_HOOKS : 0),
        .timing = settings.timing,
        .sample_hz = is_sampled ? (uint32_t)settings.sample_hz : 0};
}

static void list_events(void)
{
    struct trace_events list = event_list_describe(&settings.events);

    store_append(&list.segment, sizeof list, sizeof list);
}

static bool open_trace(bool forked)
{
    struct trace_header header = describe_timing();
    size_t size = sizeof command.head + command.head.host_size + command.head.arguments_size;

    header.flags |=
        (forked ? TRACE_PROCESS_FORKED : 0) | (patching_count() != 0 ? TRACE_PROCESS_THROTTLED : 0);
    header.record_budget = (uint32_t)settings.record_budget;
    header.depth_limit = DEPTH_LIMIT;
    header.start_ticks = process.forked_at != 0 || watched_since_ns == 0
                             ? process.forked_at
                             : clock_ticks_at(watched_since_ns);
    if (settings.event != NULL)
        memcpy(header.event, perf_event_name(settings.event),
               strlen(perf_event_name(settings.event)));
    else if (settings.timing != TRACE_TIMING_NONE)
        header.probes = TRACE_PROBE_CPU;
    header.probes |= settings.wanted_wrappers;
    if (settings.timeline.wanted) {
        header.probes |= TRACE_PROBE_TIMELINE | TRACE_PROBE_NOTED_WAITS;
        header.timeline_min_ns = settings.timeline.least_ns;
        header.timeline_depth = (uint32_t)(settings.timeline.depth % UINT32_MAX);
        header.timeline_ring_mb = (uint32_t)settings.timeline.ring_mb;
    }
    if (settings.watch.size != 0) {
        header.probes |= TRACE_PROBE_WATCH;
        header.timeline_ring_mb = (uint32_t)settings.timeline.ring_mb;
    }
    if (!store_open(&header))
        return false;
    store_append(&command.head.segment, size, size);
    if (settings.events.count != 0)
        list_events();
    modules_start();
    names_start_again();
    if (settings.watch.size != 0)
        watchers_start();
    if (calls_are_pairs() && !stand_in.is_on)
        patcher_start();
    if (settings.paused && !forked)
        pause_set_process(true);
    live_control_start();
    invitation_start_process();
    if (!stand_in.is_on)
        probes_start(forked);
    return true;
}

void process_start(void)
{
    lock_acquire(&epoch.start_lock);
    if (epoch.value == 0) {
        bool forked = process.generation++ != 0;

        prepare();
        uint64_t cpu_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

        if (forked) {
            forget_parent();
        } else {
            clock_choose(calls_are_timed() || stand_in.is_on ? settings.clock
                                                             : CLOCK_WISH_MONOTONIC);
            if (settings.watch.size != 0) {
                steady_clocks_prepare(settings.clock);
                safe_reads_prepare();
            }
            walker_prepare();
            modules_prepare(settings.cache.directory.data, settings.cache.mb);
        }
        process.recording = (!forked || process.recording) && open_trace(forked);
        foreign_cpu_ns += clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
        other_threads_start_process(foreign_cpu_ns);
        if (!process.recording)
            thread_watch_stop();
        // Far from any epoch that the forking thread has seen.
        __atomic_store_n(&epoch.value, (uint64_t)process.generation << 40, __ATOMIC_RELEASE);
    }
    lock_release(&epoch.start_lock);
}

void process_begin_sampling(timer_handler *handler)
{
    thread_watch_prepare(handler);
    if (!wants_sampling() || (epoch_has_begun() && !process.recording))
        return;
    watched_since_ns = epoch_has_begun() ? 0 : clock_read_ns(CLOCK_MONOTONIC);
    thread_watch_begin();
}

void process_note_late_load(void)
{
    foreign_cpu_ns = 0;
}

bool process_is_worth_a_trace(void)
{
    return clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) >= foreign_cpu_ns + LEAST_CPU_NS;
}

bool process_hold_timing(void)
{
    if (!__atomic_load_n(&stand_in.is_on, __ATOMIC_ACQUIRE))
        return false;
    __atomic_fetch_add(&stand_in.holders, 1, __ATOMIC_SEQ_CST);
    if (!__atomic_load_n(&stand_in.is_ending, __ATOMIC_SEQ_CST))
        return true;
    process_release_timing();
    lock_acquire(&epoch.start_lock);
    lock_release(&epoch.start_lock);
    return false;
}

void process_release_timing(void)
{
    __atomic_fetch_sub(&stand_in.holders, 1, __ATOMIC_RELEASE);
}

// What was sampled so far cannot be added to calls' times, so readers are told to forget it.
static void end_stand_in(bool has_trace)
{
    struct trace_segment restart = {.type = TRACE_SEGMENT_RESTART};

    __atomic_store_n(&stand_in.is_ending, true, __ATOMIC_SEQ_CST);
    while (has_trace && __atomic_load_n(&stand_in.holders, __ATOMIC_SEQ_CST) > 0)
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
    thread_watch_stop();
    if (has_trace) {
        threads_retire();
        records_start_process();
        other_threads_start_process(foreign_cpu_ns);
        store_append(&restart, sizeof restart, sizeof restart);
        probes_start(false);
    }
    settings.timing = TRACE_TIMING_CYCLES;
    epoch_advance();
    __atomic_store_n(&stand_in.is_on, false, __ATOMIC_RELEASE);
}

void process_note_hooks(void)
{
    if (__atomic_load_n(&process.has_hooks, __ATOMIC_ACQUIRE))
        return;
    lock_acquire(&epoch.start_lock);
    bool has_trace = epoch_has_begun() && process.recording, stood_in = stand_in.is_on;

    if (stood_in)
        end_stand_in(has_trace);
    __atomic_store_n(&process.has_hooks, true, __ATOMIC_RELEASE);
    if (has_trace) {
        struct trace_header timing = describe_timing();

        store_note_hooks(stood_in ? &timing : NULL);
    }
    if (has_trace && wants_sampling())
        thread_watch_begin();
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
    watched_since_ns = watched_since_ns != 0 ? clock_read_ns(CLOCK_MONOTONIC) : 0;
    foreign_cpu_ns = 0;
    // A child that works on without a call would otherwise never start recording.
    thread_watch_note_fork(hot.thread != NULL && calls_are_pairs());
    if (hot.thread != NULL)
        sampler_note_fork(&hot.thread->sampler);
    if (!process.has_hooks && thread_watch_is_on() && settings.wanted_wrappers == 0)
        hot.thread = NULL; // or a subshell would make a trace as it ends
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
