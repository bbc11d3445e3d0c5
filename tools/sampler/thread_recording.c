#include "tools/sampler/thread_recording.h"

#include "analyzer/base/memory.h"
#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "tools/sampler/blocked.h"
#include "tools/sampler/known_stacks.h"

#include <string.h>

// A program whose threads come and go must not grow its trace by each one's call paths. So once
// many have ended, a new thread takes over the records of an ended one whose paths began alike.
enum {
    THREADS_APART = 64,
    RECORDS_APART = 1024,
    MOST_KEPT = 1024,
    PLACES_TO_START_FUNCTION = 3, // libc has two frames outside it
    LONGEST_WAIT_FOR_PATH_NS = 100000000,
};

enum { CPU_BETWEEN_CHECKS_NS = 20000000, TICK_NS = 4000000 };

// A wait that is shorter than the interval between looks is seldom seen. One that is seen therefore
// stands for a whole interval, as far as the thread has had such waits that were not.
struct wait {
    uint32_t path;        // where it was found, or 0
    uint64_t looked_at;   // or 0; `path` holds if the wait lasts beyond this
    uint64_t interval_ns; // between looks, then
    uint64_t length_ns, charged_ns;
    bool has_switch; // its start has been counted as a context switch, on no path
};

struct thread_recording {
    struct written_thread written;
    uint64_t charged_ns;  // of its CPU time
    uint64_t recorded_ns; // that of its process's pauses, at its `last_ticks`
    uint64_t stolen_ns;   // see recording_check_cpu_time
    uint64_t checked_ns;  // its `cpu_ns` then
    uintptr_t start_function;
    struct wait wait;
    uint64_t missed_waits_ns;
    struct known_stacks *known_stacks; // or NULL
    uint64_t turns_cpu_ns;             // its `cpu_ns`, as far as the events' totals have it
    struct recent_samples recent;      // only where functions are watched
};

static struct backtrace backtrace;

static uint64_t least(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static struct pauses *pauses_of(const struct task *task)
{
    return &task->process->recording->destination->pauses;
}

static enum verdict judge(const struct task *task)
{
    return pauses_judge(pauses_of(task), task->tid, task->since);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

// The pauses' `recorded_ns` at the thread's `since`. After records were lost, the pauses may have
// been asked about a later moment already.
static uint64_t recorded_by(const struct task *task)
{
    const struct pauses *pauses = pauses_of(task);

    return judge(task) == IS_PAUSED || task->since >= pauses->now
               ? pauses->recorded_ns
               : growth(pauses->now - task->since, pauses->recorded_ns);
}

void recording_start_thread(struct task *task)
{
    const struct trace_counters no_calls = {.min = INT64_MAX, .max = INT64_MIN};

    if (judge(task) != IS_RECORDED)
        tasks_restart(task);
    task->recording = memory_allocate(1, sizeof *task->recording);
    task->recording->recorded_ns = recorded_by(task);
    task->recording->written.fields = (struct trace_thread){
        .flags = TRACE_THREAD_OF_SAMPLER | TRACE_THREAD_PERF_SAMPLED |
                 (task->process->sees_kernel ? 0 : TRACE_THREAD_KERNEL_UNSAMPLED),
        .tid = task->tid,
        .start_ticks = task->start,
        .last_ticks = task->since,
        .cpu_at_start = task->cpu_at_start,
        .outside = no_calls,
        .dropped = no_calls,
    };
    recording_note_time(task);
}

// The runtime's start was sampled before it was known which code is its own.
static void find_overhead(struct thread_recording *thread, const struct address_space *space)
{
    struct sample_tree *tree = &thread->written.tree.samples;
    bool *is_overhead = memory_allocate(tree->nodes.count + 1, sizeof *is_overhead);

    for (size_t id = 1; id <= tree->nodes.count; id++) {
        struct sample_node *node = &tree->nodes.items[id - 1];

        is_overhead[id] = is_overhead[node->parent] || space_is_runtime(space, node->address);
        if (is_overhead[id]) {
            thread->written.fields.sampled_overhead += node->cpu_ns;
            node->cpu_ns = node->waiting_ns = 0;
        }
    }
    thread_events_find_overhead(&thread->written, is_overhead);
    free(is_overhead);
}

void recording_note_move(struct task *task)
{
    judge(task);
    task->recording->recorded_ns = recorded_by(task);
    find_overhead(task->recording, &task->process->space);
}

bool recording_thread_is_empty(const struct task *task)
{
    const struct written_thread *written = &task->recording->written;

    return written->offset == 0 && written->tree.samples.nodes.count == 0 &&
           written->fields.paused_ticks == 0;
}

static void charge_wait(struct thread_recording *thread, uint64_t length_ns)
{
    struct wait *wait = &thread->wait;

    sample_tree_add(&thread->written.tree.samples, wait->path, 0, length_ns - wait->charged_ns);
    wait->charged_ns = length_ns;
    recent_samples_place_wait(&thread->recent, wait->path);
    if (wait->has_switch)
        thread_events_place_switch(&thread->written, wait->path);
    wait->has_switch = false;
}

// The run's first trace is also the home of processes that have none.
static void keep_for_slow_calls(const struct task *task, enum recent_kind kind, uint64_t ns,
                                uint32_t path)
{
    const struct recording *recording = task->process->recording;

    if (ns != 0 && !recording->process && destination_has_watches(recording->destination))
        recent_samples_keep(&task->recording->recent,
                            (struct recent_item){task->since, ns, path, kind});
}

void recording_note_time(struct task *task)
{
    struct pauses *pauses = pauses_of(task);
    struct thread_recording *thread = task->recording;
    struct trace_thread *fields = &thread->written.fields;

    judge(task);

    uint64_t elapsed = task->since - fields->last_ticks;
    uint64_t recorded = pauses_hold_thread(pauses, task->tid)
                            ? 0
                            : least(growth(thread->recorded_ns, recorded_by(task)), elapsed);

    thread->recorded_ns = recorded_by(task);
    fields->paused_ticks += elapsed - recorded;
    fields->cpu_read_ticks = fields->last_ticks = task->since;
    fields->cpu_ns = task->cpu_ns - fields->cpu_at_start - thread->stolen_ns;
    fields->off_cpu = (int64_t)(fields->last_ticks - fields->start_ticks - fields->cpu_ns);
    if (task->state != TASK_RUNNING)
        keep_for_slow_calls(task,
                            task->state == TASK_BLOCKED     ? RECENT_BLOCKED
                            : task->state == TASK_PREEMPTED ? RECENT_PREEMPTED
                                                            : RECENT_UNKNOWN,
                            elapsed, 0);
    if (task->state == TASK_PREEMPTED)
        fields->preempted += recorded;
    if (task->state == TASK_BLOCKED)
        thread->wait.length_ns += recorded;
    if (thread->wait.path != 0 && task->since > thread->wait.looked_at)
        charge_wait(thread, thread->wait.length_ns);
}

void recording_check_cpu_time(struct task *task)
{
    struct thread_recording *thread = task->recording;
    struct trace_thread *fields = &thread->written.fields;

    if (fields->cpu_ns < thread->checked_ns + CPU_BETWEEN_CHECKS_NS)
        return;

    uint64_t clock_ns = identity_thread_cpu_ns(task->process->pid, task->tid);
    uint64_t believed_ns = task->cpu_ns - thread->stolen_ns;
    // The clock may be a tick behind. What samples saw is CPU time in any case.
    uint64_t stolen =
        clock_ns != 0 && clock_ns + TICK_NS < believed_ns
            ? least(believed_ns - clock_ns - TICK_NS, fields->cpu_ns - thread->charged_ns)
            : 0;

    thread->stolen_ns += stolen;
    thread->checked_ns = fields->cpu_ns -= stolen;
    fields->off_cpu += (int64_t)stolen;
    if (judge(task) == IS_RECORDED)
        fields->preempted += stolen;
}

void recording_note_waking(struct task *task)
{
    struct thread_recording *thread = task->recording;
    struct wait *wait = &thread->wait;

    if (wait->charged_ns != 0 && wait->length_ns < wait->interval_ns) {
        uint64_t added = least(wait->interval_ns - wait->length_ns, thread->missed_waits_ns);

        charge_wait(thread, wait->length_ns + added);
        thread->missed_waits_ns -= added;
    } else if (wait->looked_at == 0 || task->since <= wait->looked_at) {
        thread->missed_waits_ns += wait->length_ns;
    }
    *wait = (struct wait){0};
}

static void free_thread(struct thread_recording *thread)
{
    written_tree_free(&thread->written.tree);
    event_rows_free(&thread->written.rows);
    free(thread->known_stacks);
    free(thread->recent.items);
    free(thread);
}

static void take_over_records(struct recording *recording, struct thread_recording *heir)
{
    array_each(kept, &recording->kept) {
        if ((*kept)->start_function == heir->start_function) {
            tree_writer_hand_over(&recording->destination->writer, &(*kept)->written,
                                  &heir->written);
            free_thread(*kept);
            *kept = recording->kept.items[--recording->kept.count];
            return;
        }
    }
}

static uint32_t find_path(const struct task *task, uint8_t stride)
{
    struct recording *recording = task->process->recording;
    struct thread_recording *thread = task->recording;
    struct sample_tree *tree = &thread->written.tree.samples;

    recorded_modules_rebase(&recording->modules, &backtrace);
    if (tree->nodes.count == 0) {
        size_t start = least(backtrace.count, PLACES_TO_START_FUNCTION) - 1;

        thread->start_function =
            task->tid == task->process->pid ? 0 : backtrace.places[start].function;
        if (thread->written.offset == 0)
            take_over_records(recording, thread);
    }
    return sample_tree_find(tree, &backtrace, stride, &recording->destination->budget);
}

// The id of the stack's path; 0 if the profiler itself was running.
static uint32_t unwind(struct task *task, const struct perf_stack *stack, size_t largest_copy)
{
    return sampled_stack_unwind(&backtrace, task, stack, largest_copy)
               ? find_path(task, backtrace_stride(task->process->recording->samples++))
               : 0;
}

// It fills no holes, which would change the page faults that the program has.
static uint32_t unwind_event(void *task, const struct perf_stack *stack)
{
    return unwind(task, stack, 0);
}

void recording_add_event(struct task *task, const struct perf_record *record, bool knows_code)
{
    struct thread_recording *thread = task->recording;

    if (judge(task) == IS_PAUSED)
        return;
    if (!thread->known_stacks)
        thread->known_stacks = known_stacks_new(&thread->written, unwind_event, task);
    if (record->kind == RECORD_IS_THROTTLED)
        thread_events_note_throttling(&thread->written, record->counted);
    else if (knows_code && record->stack.registers.sp != 0)
        known_stacks_add(thread->known_stacks, record);
    else if (record->kind == RECORD_SAMPLE)
        thread_events_add(&thread->written, record, 0, false);
}

void recording_note_switch(struct task *task)
{
    if (thread_events_need_switches() && judge(task) != IS_PAUSED) {
        thread_events_add_switch(&task->recording->written);
        task->recording->wait.has_switch = task->state == TASK_BLOCKED;
    }
}

void recording_add_sample(struct task *task, const struct perf_stack *stack,
                          const struct perf_following *following)
{
    struct recording *recording = task->process->recording;
    struct thread_recording *thread = task->recording;
    struct trace_thread *fields = &thread->written.fields;
    enum verdict verdict = judge(task);
    // A period may have begun in another thread, or before this one was recorded.
    uint64_t weight = least(following->period_ns, fields->cpu_ns - thread->charged_ns);

    if (verdict == IS_IN_DOUBT || stack->registers.sp == 0 ||
        destination_has_handover(recording->destination, task, fields->start_ticks))
        return;
    thread->charged_ns += weight;
    if (verdict == IS_PAUSED) {
        fields->paused_cpu_ns = fields->paused += weight;
        return;
    }
    fields->samples++;

    uint32_t path = unwind(task, stack, following->stack_size);

    if (path != 0)
        sample_tree_add(&thread->written.tree.samples, path, weight, 0);
    else
        fields->sampled_overhead += weight;
    keep_for_slow_calls(task, RECENT_SAMPLE, path != 0 ? weight : 0, path);
}

bool recording_needs_look(const struct task *task)
{
    return task->state == TASK_BLOCKED && task->recording->wait.looked_at == 0 &&
           thread_events_need_looks() && judge(task) == IS_RECORDED;
}

void recording_look_at_blocked(struct task *task, uint64_t interval_ns)
{
    struct wait *wait = &task->recording->wait;
    enum blocked_finding finding = blocked_take_backtrace(&backtrace, task);

    if (finding == BLOCKED_ON_PATH)
        wait->path = find_path(task, 1);
    if (finding != BLOCKED_NO_MORE)
        wait->looked_at = clock_read_ns(CLOCK_MONOTONIC);
    wait->interval_ns = interval_ns;
}

static bool write_thread(struct recording *recording, struct thread_recording *thread)
{
    struct destination *destination = recording->destination;
    struct trace_thread *fields = &thread->written.fields;

    fields->process = recording->process ? recording->process->segment.thread : 0;
    thread_events_note_time(&thread->written, &thread->turns_cpu_ns);
    if (!recording->can_write || !destination_is_open(destination) ||
        !tree_writer_list_events(&destination->writer, thread_events_list()) ||
        !tree_writer_update(&destination->writer, &thread->written))
        return false;
    if (!recording->process)
        slow_calls_write(&destination->slow_calls, &destination->trace, fields->tid,
                         fields->segment.thread, fields->last_ticks, &thread->recent);
    return true;
}

// Disposes of it, unless that must wait.
static bool write_ended(struct recording *recording, struct thread_recording *thread)
{
    if (!write_thread(recording, thread))
        return false;
    free(thread->recent.items);
    thread->recent = (struct recent_samples){0};
    recording->ended_records += thread->written.tree.count;
    if ((recording->is_group || (++recording->ended_threads > THREADS_APART &&
                                 recording->ended_records > RECORDS_APART)) &&
        recording->kept.count < MOST_KEPT && thread->written.tree.count != 0)
        array_append(&recording->kept, thread);
    else
        free_thread(thread);
    return true;
}

void recording_end_thread(struct task *task)
{
    struct recording *recording = task->process->recording;
    struct trace_thread *fields = &task->recording->written.fields;

    known_stacks_settle(task->recording->known_stacks);
    memcpy(fields->name, task->name, sizeof fields->name);
    fields->flags |= TRACE_THREAD_ENDED;
    pauses_forget_thread(pauses_of(task), task->tid);
    if (!write_ended(recording, task->recording))
        array_append(&recording->unwritten, task->recording);
    task->recording = NULL;
    tasks_restart(task);
}

void recording_drop_thread(struct task *task)
{
    if (task->recording)
        free_thread(task->recording);
    task->recording = NULL;
}

void recording_write_thread(struct task *task, bool writes_all)
{
    struct written_thread *written = &task->recording->written;

    known_stacks_settle(task->recording->known_stacks);
    memcpy(written->fields.name, task->name, sizeof task->name);
    // Its first path decides whose records it takes over, and its segment must say that.
    if (writes_all || written->tree.samples.nodes.count != 0 ||
        written->fields.last_ticks - written->fields.start_ticks > LONGEST_WAIT_FOR_PATH_NS)
        write_thread(task->process->recording, task->recording);
}

bool recording_write_ended_threads(struct recording *recording)
{
    while (recording->unwritten.count != 0 &&
           write_ended(recording, array_last(&recording->unwritten)))
        recording->unwritten.count--;
    return recording->unwritten.count == 0;
}

void recording_free_ended_threads(struct recording *recording)
{
    array_each(thread, &recording->unwritten)
        free_thread(*thread);
    array_each(thread, &recording->kept)
        free_thread(*thread);
    array_free(&recording->unwritten);
    array_free(&recording->kept);
}
