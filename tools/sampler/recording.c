#include "tools/sampler/recording.h"

#include "analyzer/base/memory.h"
#include "runtime/os/clock.h"
#include "runtime/os/identity.h"

#include <string.h>

enum { PROCESSES_APART = 64, OF_A_PROGRAM_APART = 16, MOST_ENDED = 1024, YOUTH_NS = 50000000 };

static bool is_of_owner(const struct recording *recording)
{
    return recording->process == NULL;
}

// A group's processes have different arguments, so its command is `path` alone.
static void describe(struct recording *recording, struct task_process *process, const char *path)
{
    uint64_t start = process->threads->start;

    tasks_read_command(process);

    size_t size = path ? strlen(path) + 1 : process->command.count;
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
    memcpy(fields + 1, path ? path : process->command.items, size);
    fields->seal = trace_sampled_process_seal(fields);
    recording->process = fields;
}

static struct recording *take_ended(struct destination *home, uint64_t program)
{
    array_each(ended, &home->ended) {
        struct recording *found = *ended;

        if (found->is_group && found->program == program) {
            *ended = home->ended.items[--home->ended.count];
            found->process->flags = 0;
            found->process->count++;
            return found;
        }
    }
    return NULL;
}

static bool joins_group(const struct destination *home, uint64_t program)
{
    uint32_t ended = map_find(&home->ended_by_program, program, 0);

    return home->ended_processes >= PROCESSES_APART && ended != MAP_ABSENT &&
           ended >= OF_A_PROGRAM_APART;
}

void recording_start(struct task_process *process, struct destination *home)
{
    const struct mapped_module *program = space_program(&process->space);
    uint64_t key = program ? program->binary->key : 0;
    bool is_group = program && home->owner != process && joins_group(home, key);
    struct recording *recording = is_group ? take_ended(home, key) : NULL;

    if (!recording) {
        recording = memory_allocate(1, sizeof *recording);
        *recording = (struct recording){.destination = home, .program = key, .is_group = is_group};
        if (home->owner != process)
            describe(recording, process, is_group ? program->binary->path : NULL);
    }
    process->recording = recording;
    array_each(module, &process->space.modules)
        (*module)->recorded = NULL;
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
    recording->is_group = false;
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

        uint32_t *ended = map_slot(&destination->ended_by_program, recording->program, 0);

        *ended = *ended == MAP_ABSENT ? 1 : *ended + 1;
        recording->is_group &= !(recording->process->flags & TRACE_SAMPLED_SUPERSEDED) &&
                               destination->ended.count < MOST_ENDED;
    }
    if (!destination_is_open(destination) || (write_ended(recording) && !recording->is_group))
        free_recording(recording);
    else
        array_append(&destination->ended, recording);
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

        if ((*ended)->unwritten.count == 0 || !write_ended(*ended) || (*ended)->is_group)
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
