#include "tools/sampler/recording.h"

#include "analyzer/base/memory.h"
#include "runtime/os/clock.h"
#include "runtime/os/identity.h"

#include <string.h>

enum { PROCESSES_APART = 64, MOST_ENDED = 1024, YOUTH_NS = 50000000 };

static bool is_of_owner(const struct recording *recording)
{
    return recording->process == NULL;
}

static void describe(struct recording *recording, struct task_process *process)
{
    uint64_t start = process->threads->start;

    tasks_read_command(process);

    size_t size = process->command.count;
    struct trace_sampled_process *fields =
        new_segment(TRACE_SEGMENT_SAMPLED_PROCESS, sizeof *fields + size, 0);

    *fields = (struct trace_sampled_process){
        .segment = fields->segment,
        .flags = process->is_forked ? TRACE_SAMPLED_FORKED : 0,
        .count = 1,
        .pid = process->pid,
        .parent_pid = process->parent_pid,
        .kernel_start_time = identity_start_time(process->pid),
        .start_ticks = start,
        .start_unix_ns = clock_read_ns(CLOCK_REALTIME) - (clock_read_ns(CLOCK_MONOTONIC) - start),
        .arguments_size = (uint32_t)size,
    };
    memcpy(fields + 1, process->command.items, size);
    fields->seal = trace_sampled_process_seal(fields);
    recording->process = fields;
}

static struct recording *take_ended(struct destination *home, const struct binary *program)
{
    array_each(ended, &home->ended) {
        struct recording *found = *ended;

        if (found->program == program && home->ended_processes > PROCESSES_APART) {
            *ended = home->ended.items[--home->ended.count];
            found->process->flags = 0;
            found->process->count++;
            return found;
        }
    }
    return NULL;
}

void recording_start(struct task_process *process, struct destination *home)
{
    struct mapped_module *program = space_program(&process->space);
    struct recording *recording = program ? take_ended(home, program->binary) : NULL;

    if (!recording) {
        recording = memory_allocate(1, sizeof *recording);
        *recording =
            (struct recording){.destination = home, .program = program ? program->binary : NULL};
        if (home->owner != process)
            describe(recording, process);
    }
    process->recording = recording;
    array_each(module, &process->space.modules)
        (*module)->recorded = NULL;
    if (program) // which keeps the binary for as long as the recording
        recorded_module(&recording->modules, &program->module);
    for (struct task *task = process->threads; task; task = task->next)
        recording_start_thread(task);
}

bool recording_is_unwritten(const struct task_process *process)
{
    const struct recording *recording = process->recording;

    return !is_of_owner(recording) && recording->process_offset == 0 &&
           recording->process->count == 1;
}

void recording_move(struct task_process *process, struct destination *destination)
{
    struct recording *recording = process->recording;

    free(recording->process);
    recording->process = NULL;
    recording->destination = destination;
    for (struct task *task = process->threads; task; task = task->next)
        recording_note_move(task);
}

// Its threads and modules name it, so it comes before them.
static bool write_process(struct recording *recording)
{
    struct destination *destination = recording->destination;
    struct trace_sampled_process *fields = recording->process;

    if (!destination_is_open(destination))
        return false;
    if (fields && recording->process_offset == 0) {
        fields->segment.thread = destination->processes + 1;
        recording->process_offset = shared_trace_append(&destination->trace, &fields->segment);
        destination->processes += recording->process_offset != 0;
    }
    return recording->can_write = !fields || recording->process_offset != 0;
}

static void write_state(const struct recording *recording)
{
    struct trace_sampled_process *written =
        (void *)(recording->destination->trace.bytes + recording->process_offset);

    if (is_of_owner(recording))
        return;
    written->count = recording->process->count;
    __atomic_store_n(&written->flags, recording->process->flags, __ATOMIC_RELEASE);
}

void recording_write(struct task_process *process, uint64_t time, bool writes_all)
{
    struct recording *recording = process->recording;
    bool is_young =
        recording_is_unwritten(process) && time - recording->process->start_ticks < YOUTH_NS;

    if (is_young && !writes_all) {
        uint64_t *earliest = &recording->destination->held_back,
                 start = recording->process->start_ticks;

        *earliest = *earliest != 0 && *earliest < start ? *earliest : start;
        return;
    }
    if (!write_process(recording))
        return;
    write_state(recording);
    recording_write_ended_threads(recording);
    for (struct task *task = process->threads; task; task = task->next)
        recording_write_thread(task, writes_all);
}

static void free_recording(struct recording *recording)
{
    recording_free_ended_threads(recording);
    recorded_modules_free(&recording->modules);
    free(recording->process);
    free(recording);
}

void recording_abandon(struct task_process *process)
{
    if (!process->recording)
        return;
    for (struct task *task = process->threads; task; task = task->next)
        recording_drop_thread(task);
    free_recording(process->recording);
    process->recording = NULL;
}

// Returns whether all is written.
static bool write_ended(struct recording *recording)
{
    if (!write_process(recording) || !recording_write_ended_threads(recording))
        return false;
    write_state(recording);
    return true;
}

static bool may_go_on(const struct recording *recording)
{
    const struct destination *home = recording->destination;

    return !is_of_owner(recording) && !(recording->process->flags & TRACE_SAMPLED_HAS_HOOKS) &&
           home->ended_processes > PROCESSES_APART && home->ended.count < MOST_ENDED;
}

void recording_finish(struct task_process *process, uint32_t flags)
{
    struct recording *recording = process->recording;

    if (!recording)
        return;
    for (struct task *task = process->threads; task; task = task->next) {
        if (task->recording)
            recording_end_thread(task);
    }
    process->recording = NULL;

    struct destination *destination = recording->destination;

    if (!is_of_owner(recording)) {
        recording->process->flags |=
            TRACE_SAMPLED_ENDED | (recording->process->count == 1 ? flags : 0);
        destination->ended_processes++;
    }
    if (!may_go_on(recording) && (write_ended(recording) || !destination_is_open(destination))) {
        free_recording(recording);
        return;
    }
    recording->program = may_go_on(recording) ? recording->program : NULL;
    array_append(&destination->ended, recording);
    write_ended(recording);
}

void recording_finish_at_exec(struct task_process *process)
{
    struct task *task = process->threads;

    if (!process->recording || task->next || !recording_thread_is_empty(task) ||
        is_of_owner(process->recording)) {
        recording_finish(process, TRACE_SAMPLED_EXECUTED);
    } else if (recording_is_unwritten(process)) {
        recording_abandon(process);
    } else {
        recording_drop_thread(task);
        process->recording->process->count -= process->recording->process->count > 1;
        recording_finish(process, TRACE_SAMPLED_EXECUTED);
    }
}

void recordings_write_ended(struct destination *destination)
{
    for (size_t index = destination->ended.count; index-- > 0;) {
        struct recording **ended = &destination->ended.items[index];

        if ((*ended)->unwritten.count == 0 || !write_ended(*ended) || (*ended)->program)
            continue;
        free_recording(*ended);
        *ended = destination->ended.items[--destination->ended.count];
    }
}

void recordings_free_ended(struct destination *destination)
{
    array_each(ended, &destination->ended)
        free_recording(*ended);
    destination->ended.count = 0;
}
