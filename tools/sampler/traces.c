#include "tools/sampler/traces.h"

#include "analyzer/base/memory.h"
#include "runtime/run/trace_create.h"
#include "tools/sampler/interval_snapshots.h"
#include "tools/sampler/keeping.h"
#include "trace_control.h"

enum { LONGEST_CLOSING_NS = 1000000000 };

void traces_init(struct traces *traces, struct tasks *tasks, uint32_t first_pid, uint64_t time)
{
    *traces = (struct traces){.tasks = tasks, .first_pid = first_pid};
    destination_init(&traces->home, time);
}

static void note_programs_trace(struct traces *traces, uint32_t pid, const char *path)
{
    if (pid != traces->first_pid)
        return;
    free(traces->programs_trace);
    traces->programs_trace = path ? memory_copy_string(path) : NULL;
}

static void claim_home(struct traces *traces, const struct shared_trace *trace)
{
    shared_trace_lock(trace, true);
    traces->home_path = memory_copy_string(trace->member.path);
}

void traces_take_home(struct traces *traces, const struct shared_trace *trace, uint64_t time)
{
    claim_home(traces, trace);
    destination_open(&traces->home, trace, NULL, time);
    traces->home.awaits_owner = true;
}

void traces_start_recording(struct traces *traces, struct task_process *process)
{
    struct destination *home = &traces->home;

    if (process->recording || process->has_own_trace || traces->is_home_closed)
        return;
    if (home->awaits_owner && process->pid == traces->first_pid) {
        home->awaits_owner = false;
        home->owner = process;
        process->destination = home;
    }
    recording_start(process, home);
}

static bool is_light(const struct shared_trace *trace)
{
    return trace->member.header.timing == TRACE_TIMING_LIGHT;
}

// A process without hooks has threads of its own too, if their timers charge the kernel's time.
static bool has_hooks(const struct destination *destination)
{
    return destination_is_open(destination) &&
           !(shared_header(&destination->trace)->flags & TRACE_PROCESS_WITHOUT_HOOKS);
}

static void note_own_trace(struct traces *traces, struct task_process *process, uint8_t notice)
{
    bool is_superseded = notice & TRACE_NOTICE_COVERS_PAST;

    process->has_own_trace = true;
    traces->has_met_hooks |= (notice & TRACE_NOTICE_HAS_HOOKS) != 0;
    if (process->recording && is_superseded && recording_is_unwritten(process))
        recording_abandon(process);
    recording_finish(process, is_superseded ? TRACE_SAMPLED_SUPERSEDED : 0);
}

static void finish_trace(struct traces *traces, struct destination *destination, uint64_t time)
{
    struct shared_trace *trace = &destination->trace;

    destination->writer.is_patient = true;
    recordings_write_ended(destination);
    recordings_free_ended(destination);
    keeping_catch_up(destination == &traces->home);
    traces->has_lost_samples |= trace->is_lost || trace->append_error != 0;
    if (destination_is_open(destination) && trace->is_alone) {
        shared_trace_seal(trace);
        member_trim(&trace->member);
    }
    if (trace->bytes) {
        shared_trace_lock(trace, false);
        array_append(&traces->closing, (struct closing_trace){*trace, time + LONGEST_CLOSING_NS});
    }
    destination_free(destination);
    *trace = (struct shared_trace){0};
}

// `is_gone`: the image has ended.
static void leave_own_trace(struct traces *traces, struct task_process *process, bool is_gone,
                            uint64_t time)
{
    struct destination *destination = process->destination;

    if (!destination)
        return;
    destination->trace.is_alone |= is_gone;
    // The run's trace stays open for the descendants, whose rings would overflow during a wait.
    destination->writer.is_patient = !is_gone || destination != &traces->home;
    if (destination_is_open(destination))
        shared_trace_refresh(&destination->trace);
    if (destination_is_open(destination) && destination->trace.is_alone)
        shared_trace_note_end(&destination->trace, time);
    if (process->recording)
        recording_write(process, time, true);
    recording_finish(process, 0);
    destination->writer.is_patient = false;
    destination->owner = NULL;
    process->destination = NULL;
    if (destination != &traces->home) {
        finish_trace(traces, destination, time);
        free(destination);
    }
}

static void accept_invitation(struct traces *traces, struct task_process *process,
                              const struct shared_trace *trace, uint64_t time)
{
    bool is_home = process->pid == traces->first_pid && !traces->home.trace.bytes &&
                   !traces->is_home_closed && trace->member.header.flags & TRACE_PROCESS_FIRST;
    struct destination *destination =
        is_home ? &traces->home : memory_allocate(1, sizeof *destination);

    leave_own_trace(traces, process, false, time); // the record of an exec was lost
    if (process->recording && !recording_is_unwritten(process))
        recording_finish(process, 0);
    if (is_home)
        claim_home(traces, trace);
    else
        destination_init(destination, time);
    destination_open(destination, trace, process, time);
    process->destination = destination;
    process->has_own_trace = false;
    traces->has_met_hooks |= !is_home && has_hooks(destination);
    note_programs_trace(traces, process->pid, trace->member.path);
    if (trace_is_paused(trace->member.control.pause) && process->recording) {
        recording_abandon(process);
        for (struct task *task = process->threads; task; task = task->next)
            tasks_restart(task);
    }
    if (process->recording)
        recording_move(process, destination);
    else
        recording_start(process, destination);
}

void traces_note_mapping(struct traces *traces, struct task_process *process,
                         const struct perf_mapping *mapping, uint64_t time)
{
    const struct destination *own = process->destination;
    struct shared_trace trace;

    if (traces->records_all || mapping->inode == 0)
        return;

    bool is_invitation = trace_offset_is_invitation(mapping->offset);

    if (is_invitation && own &&
        mapping->offset == trace_invitation_offset(own->trace.member.header.image_id))
        return;
    // An invitation may be for the sampler of a `cprof run` inside this one.
    if (is_invitation && shared_trace_open(&trace, process->pid, mapping))
        accept_invitation(traces, process, &trace, time);
    else if (!own && !process->has_own_trace)
        note_own_trace(traces, process,
                       is_invitation ? TRACE_NOTICE_COVERS_PAST : trace_notice_at(mapping->offset));
}

void traces_end_image(struct traces *traces, struct task_process *process, bool is_exec,
                      uint64_t time)
{
    struct destination *home = &traces->home;

    traces->first_has_ended |= process->pid == traces->first_pid && !is_exec;
    if (is_exec)
        note_programs_trace(traces, process->pid, NULL);
    if (process->destination == home && is_exec && destination_is_open(home) &&
        home->trace.member.header.flags & TRACE_PROCESS_WITHOUT_RUNTIME)
        shared_outcome(&home->trace)->ending |= TRACE_ENDING_EXEC;
    if (process->destination)
        leave_own_trace(traces, process, true, time);
    else if (is_exec)
        recording_finish_at_exec(process);
    else
        recording_finish(process, 0);
}

void traces_note_escape(struct traces *traces)
{
    if (destination_is_open(&traces->home))
        shared_outcome(&traces->home.trace)->unsampled++;
}

static void note_state(struct traces *traces, bool is_whole)
{
    traces->has_met_hooks |= traces->home.has_calls && has_hooks(&traces->home);
    if (destination_is_open(&traces->home))
        shared_outcome(&traces->home.trace)->sampling |=
            TRACE_SAMPLING_BEGUN | (is_whole ? TRACE_SAMPLING_WHOLE : 0) |
            (traces->has_met_hooks ? TRACE_SAMPLING_MET_HOOKS : 0);
}

static bool is_in_home(const struct traces *traces, const struct task_process *process)
{
    return process->recording && process->recording->destination == &traces->home;
}

void traces_close_home(struct traces *traces, uint64_t time)
{
    struct destination *home = &traces->home;

    if (traces->is_home_closed)
        return;
    home->writer.is_patient = true;
    each_process(process, traces->tasks) {
        if (process->destination == home) {
            leave_own_trace(traces, process, false, time);
            process->has_own_trace = true;
        } else if (is_in_home(traces, process)) {
            recording_finish(process, 0);
        }
    }
    traces->is_home_closed = true;
    note_state(traces, true);
    finish_trace(traces, home, time);
}

void traces_catch_up(struct traces *traces, uint64_t time)
{
    struct destination *home = &traces->home;

    if (!traces->is_home_closed && !destination_catch_up(home, time))
        traces_close_home(traces, time);
    each_process(process, traces->tasks) {
        if (process->destination && process->destination != home &&
            !destination_catch_up(process->destination, time)) {
            leave_own_trace(traces, process, false, time);
            process->has_own_trace = true;
        }
        traces->has_met_hooks |= process->destination && process->destination->has_calls &&
                                 has_hooks(process->destination);
        // Its hooks time it, and no report shows its samples.
        if (process->destination && process->destination->has_calls &&
            has_hooks(process->destination) && !is_light(&process->destination->trace)) {
            recording_finish(process, 0);
            process->has_own_trace = true;
        }
    }
}

static void close_traces(struct traces *traces, uint64_t now)
{
    for (size_t index = traces->closing.count; index-- > 0;) {
        struct closing_trace *closing = &traces->closing.items[index];

        if (!closing->trace.is_alone || !shared_trace_refresh(&closing->trace) ||
            member_trim(&closing->trace.member) || now > closing->deadline) {
            shared_trace_close(&closing->trace);
            *closing = traces->closing.items[--traces->closing.count];
        }
    }
}

static void take_snapshots(const struct destination *destination, uint64_t time)
{
    if (destination_is_open(destination))
        interval_snapshots_take(&destination->trace, time);
}

// What a run with hooks leaves running without any, such as ssh-agent, is not what it was about.
// Nor does anyone want more in a trace that has been deleted, or that a later run has replaced.
static bool home_is_wanted(const struct traces *traces)
{
    const struct member *home = &traces->home.trace.member;
    bool has_processes = false;

    if (!traces->first_has_ended)
        return true;
    each_process(process, traces->tasks)
        has_processes |= is_in_home(traces, process);
    return has_processes && !traces->has_met_hooks && destination_is_open(&traces->home) &&
           trace_file_is_still_at(home->descriptor, home->path);
}

void traces_write(struct traces *traces, uint64_t time, bool is_last)
{
    struct destination *home = &traces->home;
    bool writes_all = is_last || interval_snapshots_are_due(time);

    each_process(process, traces->tasks) {
        if (!process->recording)
            continue;
        process->recording->destination->writer.is_patient = writes_all;
        recording_write(process, time, writes_all);
    }
    home->writer.is_patient = writes_all;
    recordings_write_ended(home);
    keeping_catch_up(is_last);
    note_state(traces, is_last && !traces->records_all);
    if (!home_is_wanted(traces))
        traces_close_home(traces, time);
    each_process(process, traces->tasks) {
        if (process->destination && process->destination != home)
            destination_publish(process->destination, time);
    }
    destination_publish(home, time);
    take_snapshots(home, time);
    each_process(process, traces->tasks) {
        if (process->destination && process->destination != home)
            take_snapshots(process->destination, time);
    }
    close_traces(traces, time);
}

bool traces_are_in_use(const struct traces *traces)
{
    each_process(process, traces->tasks) {
        if (process->destination)
            return true;
    }
    return destination_is_open(&traces->home);
}
