#include "tools/sampler/history.h"

#include "runtime/os/identity.h"

#include <string.h>

static void advance(struct task *task, uint64_t time)
{
    if (time <= task->since)
        return;
    task->cpu_ns += task->state == TASK_RUNNING ? time - task->since : 0;
    task->since = time;
    if (task->recording)
        recording_note_time(task);
}

void history_advance(const struct task_process *process, uint64_t time)
{
    for (struct task *task = process->threads; task; task = task->next)
        advance(task, time);
}

static void set_state(struct task *task, enum task_state state)
{
    if (task->recording && task->state == TASK_BLOCKED)
        recording_note_waking(task);
    task->state = state;
}

static struct task *start_thread(struct history *history, struct task_process *process,
                                 uint32_t tid, uint64_t time)
{
    struct task *task = tasks_add(&history->tasks, process, tid, time);

    if (process->recording)
        recording_start_thread(task);
    return task;
}

static struct task_process *add_process(struct history *history, uint32_t pid)
{
    struct task_process *process = tasks_add_process(&history->tasks, pid);

    process->sees_kernel = history->rings.following.with_kernel;
    return process;
}

static void remove_thread(struct history *history, struct task *task)
{
    set_state(task, TASK_UNKNOWN);
    if (task->recording)
        recording_end_thread(task);
    tasks_remove(&history->tasks, task);
}

// At its threads' `since`. Leaves the last of them, and returns it.
static struct task *end_image(struct history *history, struct task_process *process, bool is_exec)
{
    while (process->threads->next)
        remove_thread(history, process->threads->next);
    set_state(process->threads, TASK_UNKNOWN);
    traces_end_image(&history->traces, process, is_exec, process->threads->since);
    return process->threads;
}

static void remove_process(struct history *history, struct task_process *process)
{
    tasks_remove(&history->tasks, process->threads);
    tasks_remove_process(&history->tasks, process);
}

static void end_process(struct history *history, struct task_process *process)
{
    end_image(history, process, false);
    remove_process(history, process);
}

// At its `since`. The last one ends its process.
static void end_thread(struct history *history, struct task *task)
{
    if (task->process->threads->next)
        remove_thread(history, task);
    else
        end_process(history, task->process);
}

static struct task_process *fork_process(struct history *history, uint32_t pid,
                                         const struct task_process *parent)
{
    struct task_process *process = add_process(history, pid);

    process->is_forked = true;
    process->is_stale = !parent || parent->is_stale;
    if (!parent)
        return process;
    process->parent_pid = parent->pid;
    space_copy(&process->space, &parent->space);
    array_each(byte, &parent->command)
        array_append(&process->command, *byte);
    return process;
}

static void start_task(struct history *history, const struct perf_record *record)
{
    struct task *earlier = tasks_find(&history->tasks, record->tid);

    if (earlier && earlier->start >= record->time) // attaching has found it already
        return;
    if (earlier) // the record of its end was lost
        end_thread(history, earlier);

    struct task *parent = tasks_find(&history->tasks, record->parent.tid);
    struct task_process *process =
        record->pid != record->tid ? tasks_find_process(&history->tasks, record->pid) : NULL;

    if (!process)
        process = fork_process(history, record->pid, parent ? parent->process : NULL);

    struct task *task = start_thread(history, process, record->tid, record->time);

    task->state = TASK_PREEMPTED;
    if (parent) {
        memcpy(task->name, parent->name, sizeof task->name);
        tasks_keep_events(parent);
    }
    if (!process->is_stale)
        traces_start_recording(&history->traces, process);
}

// Whichever thread executes a program becomes its process's only one, with the process's id.
static struct task *start_image(struct history *history, const struct perf_record *record)
{
    struct task_process *process = tasks_find_process(&history->tasks, record->pid);
    uint32_t parent_pid = process ? process->parent_pid : identity_parent(record->pid);
    struct task before = {.start = record->time};

    if (process) {
        history_advance(process, record->time);

        struct task *last = end_image(history, process, true);

        if (process->has_own_trace)
            tasks_restart(last);
        before = *last;
        remove_process(history, process);
    }
    process = add_process(history, record->pid);
    process->parent_pid = parent_pid;

    struct task *task = start_thread(history, process, record->tid, record->time);

    task->state = TASK_RUNNING;
    task->cpu_ns = before.cpu_ns;
    task->start = before.start;
    task->cpu_at_start = before.cpu_at_start;
    return task;
}

static struct task *find_or_add_task(struct history *history, const struct perf_record *record)
{
    struct task *task = tasks_find(&history->tasks, record->tid);

    if (task)
        return task;

    struct task_process *process = tasks_find_process(&history->tasks, record->pid);

    process = process ? process : add_process(history, record->pid);
    process->is_stale = true;
    return start_thread(history, process, record->tid, record->time);
}

static void note_mapping(struct history *history, struct task_process *process,
                         const struct perf_mapping *mapping, uint64_t time)
{
    space_map(&process->space, process->threads->tid, mapping);
    if (trace_offset_is_invitation(mapping->offset) || trace_notice_at(mapping->offset) != 0) {
        history_advance(process, time);
        traces_note_mapping(&history->traces, process, mapping, time);
    }
}

static bool is_recorded(const struct task *task)
{
    return task && task->recording;
}

// Its thread may be on its way off the processor, so this tells nothing of its state.
static void handle_event(struct history *history, const struct perf_record *record,
                         bool is_after_gap)
{
    struct task *task = tasks_find(&history->tasks, record->tid);

    if (!is_recorded(task))
        return;
    if (!is_after_gap)
        advance(task, record->time);
    recording_add_event(task, record, !task->process->is_stale && !is_after_gap);
}

static void handle_record(void *context, const struct perf_record *record, bool is_after_gap)
{
    struct history *history = context;

    history->has_had_records = true;
    // One that is past its own end has no id any more.
    if (record->kind == RECORD_OTHER || (int32_t)record->tid <= 0 || (int32_t)record->pid <= 0)
        return;
    if (record->counted) {
        handle_event(history, record, is_after_gap);
        return;
    }
    if (record->kind == RECORD_IS_THROTTLED) // its CPU time is then in no sample
        return;
    if (record->kind == RECORD_ENDS && !tasks_find(&history->tasks, record->tid))
        return;
    if (record->kind == RECORD_STARTS) {
        start_task(history, record);
        return;
    }

    struct task *task = record->kind == RECORD_EXECUTES ? start_image(history, record)
                                                        : find_or_add_task(history, record);

    task->process->is_stale |= is_after_gap;
    if (is_after_gap)
        set_state(task, TASK_UNKNOWN);
    advance(task, record->time);
    switch (record->kind) {
    case RECORD_SAMPLE:
        set_state(task, TASK_RUNNING);
        if (is_recorded(task) && !task->process->is_stale)
            recording_add_sample(task, &record->stack, &history->rings.following);
        break;
    case RECORD_RUNS:
    case RECORD_BLOCKS:
    case RECORD_IS_PREEMPTED:
        set_state(task, record->kind == RECORD_RUNS     ? TASK_RUNNING
                        : record->kind == RECORD_BLOCKS ? TASK_BLOCKED
                                                        : TASK_PREEMPTED);
        if (is_recorded(task) && record->kind != RECORD_RUNS)
            recording_note_switch(task);
        break;
    case RECORD_MAPS:
        note_mapping(history, task->process, &record->mapping, record->time);
        if (task->process->space.has_code && !task->process->is_stale)
            traces_start_recording(&history->traces, task->process);
        break;
    case RECORD_ENDS:
        if (!task->process->threads->next && tasks_runs_on(task))
            traces_note_escape(&history->traces);
        end_thread(history, task);
        break;
    default: // it has a new name
        strncpy(task->name, record->name, sizeof task->name - 1);
    }
}

struct recovery {
    struct history *history;
    struct task_process *process;
    uint64_t time;
};

static void recover_mapping(void *context, const struct perf_mapping *mapping)
{
    const struct recovery *recovery = context;

    note_mapping(recovery->history, recovery->process, mapping, recovery->time);
}

static void read_mappings(struct history *history, struct task_process *process, uint64_t time)
{
    tasks_each_mapping(process->threads->tid, recover_mapping,
                       &(struct recovery){history, process, time});
    traces_start_recording(&history->traces, process);
}

void history_add_running(struct history *history, uint32_t pid, uint32_t tid, uint64_t time)
{
    struct task_process *known = tasks_find_process(&history->tasks, pid);
    struct task_process *process = known ? known : add_process(history, pid);
    struct task *task = tasks_add(&history->tasks, process, tid, time);

    task->cpu_at_start = task->cpu_ns = identity_thread_cpu_ns(pid, tid);
    // One that could run may be waiting for a processor. Its next record will tell.
    task->state = tasks_read_state(task) == TASK_BLOCKED ? TASK_BLOCKED : TASK_UNKNOWN;
    identity_thread_name(pid, tid, task->name);
    if (process->recording)
        recording_start_thread(task);
    if (!known) {
        process->parent_pid = identity_parent(pid);
        read_mappings(history, process, time);
    }
}

// Asks /proc for what the records that were lost would have told. A thread's CPU time from the gap
// is in no sample. One that has ended meanwhile is left as it was before the gap.
static void recover(struct history *history, struct task_process *process, uint64_t time)
{
    process->is_stale = false;
    read_mappings(history, process, time);
    for (struct task *task = process->threads, *next; task; task = next) {
        uint64_t cpu_ns = identity_thread_cpu_ns(process->pid, task->tid);
        enum task_state state = tasks_read_state(task);

        next = task->next;
        if (state == TASK_UNKNOWN) {
            end_thread(history, task);
            continue;
        }
        set_state(task, TASK_UNKNOWN);
        task->cpu_ns = cpu_ns > task->cpu_ns ? cpu_ns : task->cpu_ns;
        advance(task, time);
        identity_thread_name(process->pid, task->tid, task->name);
        task->state = state;
    }
}

void history_read(struct history *history, uint64_t now)
{
    traces_catch_up(&history->traces, now);

    uint64_t gap = rings_read(&history->rings, now, handle_record, history);

    each_process(process, &history->tasks) {
        if (gap != 0)
            history_advance(process, gap);
        if (history->rings.have_ended)
            end_process(history, process);
        else if (gap != 0 || process->is_stale)
            recover(history, process, now);
    }
}
