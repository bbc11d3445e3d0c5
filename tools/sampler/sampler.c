#include "tools/sampler/sampler.h"

#include "analyzer/base/memory.h"
#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "tools/sampler/interval_snapshots.h"
#include "tools/sampler/recording.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    // Between looks at blocked threads, and updates of the traces: on average, and while all is
    // idle.
    LOOK_INTERVAL_NS = 10000000,
    IDLE_LOOK_INTERVAL_NS = 40000000,
    LOOKS_AT_ONCE = 16,
    LONGEST_CLOSING_NS = 1000000000,
    ENDLESS_NS = 1000000000,
};

#define LONGEST_IDLE_NS UINT64_C(5000000000)

#define each_process(process, sampler)                                                             \
    for (struct task_process *process = (sampler)->tasks.processes, *following;                    \
         process && (following = process->next, true); process = following)

static void advance(struct task *task, uint64_t time)
{
    if (time <= task->since)
        return;
    task->cpu_ns += task->state == TASK_RUNNING ? time - task->since : 0;
    task->since = time;
    if (task->recording)
        recording_note_time(task);
}

static void advance_all(const struct task_process *process, uint64_t time)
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

static struct task *start_thread(struct sampler *sampler, struct task_process *process,
                                 uint32_t tid, uint64_t time)
{
    struct task *task = tasks_add(&sampler->tasks, process, tid, time);

    if (process->recording)
        recording_start_thread(task);
    return task;
}

// `is_gone`: the image has ended, at `time`.
static void stop_recording(struct sampler *sampler, struct task_process *process, bool is_gone,
                           uint64_t time)
{
    struct closing_trace closing = {.deadline = time + LONGEST_CLOSING_NS};

    if (!process->recording)
        return;
    recording_stop(process, is_gone, time, &closing.trace);
    if (is_gone)
        array_append(&sampler->closing, closing);
    else
        shared_trace_close(&closing.trace);
}

static void remove_thread(struct sampler *sampler, struct task *task)
{
    set_state(task, TASK_UNKNOWN);
    if (task->recording)
        recording_end_thread(task);
    tasks_remove(&sampler->tasks, task);
}

// At its `since`. The last one ends its process.
static void end_thread(struct sampler *sampler, struct task *task)
{
    struct task_process *process = task->process;
    uint64_t time = task->since;

    remove_thread(sampler, task);
    if (!process->threads) {
        stop_recording(sampler, process, true, time);
        tasks_remove_process(&sampler->tasks, process);
    }
}

static void end_process(struct sampler *sampler, struct task_process *process)
{
    while (process->threads->next)
        remove_thread(sampler, process->threads->next);
    end_thread(sampler, process->threads);
}

static void start_task(struct sampler *sampler, const struct perf_record *record)
{
    struct task *earlier = tasks_find(&sampler->tasks, record->tid);

    if (earlier) // the record of its end was lost
        end_thread(sampler, earlier);

    struct task *parent = tasks_find(&sampler->tasks, record->parent.tid);
    struct task_process *process =
        record->pid != record->tid ? tasks_find_process(&sampler->tasks, record->pid) : NULL;

    if (!process) {
        process = tasks_add_process(&sampler->tasks, record->pid);
        process->is_stale = !parent || parent->process->is_stale;
        if (parent)
            space_copy(&process->space, &parent->process->space);
    }

    struct task *task = start_thread(sampler, process, record->tid, record->time);

    task->state = TASK_PREEMPTED;
    if (parent) {
        memcpy(task->name, parent->name, sizeof task->name);
        tasks_keep_events(parent);
    }
}

static void note_programs_trace(struct sampler *sampler, uint32_t pid, const char *path)
{
    if (pid != sampler->rings.following.pid)
        return;
    free(sampler->programs_trace);
    sampler->programs_trace = path ? memory_copy_string(path) : NULL;
}

// Whichever thread executes a program becomes its process's only one, with the process's id.
static struct task *start_image(struct sampler *sampler, const struct perf_record *record)
{
    struct task_process *process = tasks_find_process(&sampler->tasks, record->pid);
    uint64_t cpu_ns = 0;

    if (process) {
        advance_all(process, record->time);
        cpu_ns = process->threads->cpu_ns;
        end_process(sampler, process);
    }
    note_programs_trace(sampler, record->pid, NULL);

    struct task *task = start_thread(sampler, tasks_add_process(&sampler->tasks, record->pid),
                                     record->tid, record->time);

    task->state = TASK_RUNNING;
    task->cpu_ns = cpu_ns;
    return task;
}

static struct task *find_or_add_task(struct sampler *sampler, const struct perf_record *record)
{
    struct task *task = tasks_find(&sampler->tasks, record->tid);

    if (task)
        return task;

    struct task_process *process = tasks_find_process(&sampler->tasks, record->pid);

    process = process ? process : tasks_add_process(&sampler->tasks, record->pid);
    process->is_stale = true;
    return start_thread(sampler, process, record->tid, record->time);
}

static void note_mapping(struct sampler *sampler, struct task_process *process,
                         const struct perf_mapping *mapping, uint64_t time)
{
    space_map(&process->space, process->pid, mapping);
    if (!trace_offset_is_invitation(mapping->offset) || mapping->inode == 0 ||
        (process->recording &&
         mapping->offset ==
             trace_invitation_offset(process->recording->trace.member.header.image_id)))
        return;
    stop_recording(sampler, process, false, time); // the record of an exec was lost
    advance_all(process, time);
    recording_start(process, mapping, time, sampler->rings.following.with_kernel);
    if (process->recording)
        note_programs_trace(sampler, process->pid, mapping->name);
}

static void handle_record(void *context, const struct perf_record *record, bool is_after_gap)
{
    struct sampler *sampler = context;

    sampler->has_had_records = true;
    // One that is past its own end has no id any more.
    if (record->kind == RECORD_OTHER || (int32_t)record->tid <= 0 || (int32_t)record->pid <= 0)
        return;
    if (record->kind == RECORD_STARTS) {
        start_task(sampler, record);
        return;
    }

    struct task *task = record->kind == RECORD_EXECUTES ? start_image(sampler, record)
                                                        : find_or_add_task(sampler, record);

    task->process->is_stale |= is_after_gap;
    if (is_after_gap)
        set_state(task, TASK_UNKNOWN);
    advance(task, record->time);
    switch (record->kind) {
    case RECORD_SAMPLE:
        set_state(task, TASK_RUNNING);
        if (task->recording && !task->process->is_stale)
            recording_add_sample(task, &record->stack, &sampler->rings.following);
        break;
    case RECORD_RUNS:
    case RECORD_BLOCKS:
    case RECORD_IS_PREEMPTED:
        set_state(task, record->kind == RECORD_RUNS     ? TASK_RUNNING
                        : record->kind == RECORD_BLOCKS ? TASK_BLOCKED
                                                        : TASK_PREEMPTED);
        break;
    case RECORD_MAPS:
        note_mapping(sampler, task->process, &record->mapping, record->time);
        break;
    case RECORD_ENDS:
        end_thread(sampler, task);
        break;
    default: // it has a new name
        strncpy(task->name, record->name, sizeof task->name - 1);
    }
}

struct recovery {
    struct sampler *sampler;
    struct task_process *process;
    uint64_t time;
};

static void recover_mapping(void *context, const struct perf_mapping *mapping)
{
    const struct recovery *recovery = context;

    note_mapping(recovery->sampler, recovery->process, mapping, recovery->time);
}

// Asks /proc for what the records that were lost would have told. A thread's CPU time from the gap
// is in no sample. One that has ended meanwhile is left as it was before the gap.
static void recover(struct sampler *sampler, struct task_process *process, uint64_t time)
{
    process->is_stale = false;
    tasks_each_mapping(process->pid, recover_mapping, &(struct recovery){sampler, process, time});
    for (struct task *task = process->threads, *next; task; task = next) {
        uint64_t cpu_ns = identity_thread_cpu_ns(process->pid, task->tid);
        enum task_state state = tasks_read_state(task);

        next = task->next;
        if (state == TASK_UNKNOWN) {
            end_thread(sampler, task);
            continue;
        }
        set_state(task, TASK_UNKNOWN);
        task->cpu_ns = cpu_ns > task->cpu_ns ? cpu_ns : task->cpu_ns;
        advance(task, time);
        identity_thread_name(process->pid, task->tid, task->name);
        task->state = state;
    }
}

static void read_records(struct sampler *sampler, uint64_t now)
{
    each_process(process, sampler) {
        if (process->recording && !recording_catch_up(process, now))
            stop_recording(sampler, process, false, now);
    }

    uint64_t gap = rings_read(&sampler->rings, now, handle_record, sampler);

    each_process(process, sampler) {
        if (gap != 0)
            advance_all(process, gap);
        if (sampler->rings.have_ended)
            end_process(sampler, process);
        else if (gap != 0 || process->is_stale)
            recover(sampler, process, now);
    }
}

static void close_traces(struct sampler *sampler, uint64_t now)
{
    for (size_t index = sampler->closing.count; index-- > 0;) {
        struct closing_trace *closing = &sampler->closing.items[index];

        if (!shared_trace_refresh(&closing->trace) || member_trim(&closing->trace.member) ||
            now > closing->deadline) {
            shared_trace_close(&closing->trace);
            *closing = sampler->closing.items[--sampler->closing.count];
        }
    }
}

// Of many threads that are blocked, a random few are looked at each time.
static void look_at_threads(struct sampler *sampler, const struct task_process *process,
                            uint64_t now, uint64_t one_in)
{
    for (struct task *task = process->threads; task; task = task->next) {
        recording_check_cpu_time(task);
        if (!recording_needs_look(task))
            continue;
        sampler->newly_blocked++;
        if (trace_hash_word(now * TRACE_HASH_SEED, task->tid) % one_in == 0)
            recording_look_at_blocked(task, (now - sampler->last_look) * one_in);
    }
}

static void look_and_write(struct sampler *sampler, uint64_t now)
{
    uint64_t one_in = 1 + sampler->newly_blocked / LOOKS_AT_ONCE;

    sampler->newly_blocked = 0;
    each_process(process, sampler) {
        if (!process->recording)
            continue;
        advance_all(process, now);
        look_at_threads(sampler, process, now, one_in);
        recording_write(process, now);
        sampler->last_recording = now;
    }
    each_process(process, sampler) {
        if (process->recording)
            interval_snapshots_take(&process->recording->trace, now);
    }
    close_traces(sampler, now);

    // At random, so as not to keep step with a program's own timers.
    uint64_t interval = sampler->has_had_records || sampler->newly_blocked != 0
                            ? LOOK_INTERVAL_NS
                            : IDLE_LOOK_INTERVAL_NS;

    sampler->last_look = now;
    sampler->next_look = now + interval / 2 + trace_hash_word(TRACE_HASH_SEED, now) % interval;
    sampler->has_had_records = false;
}

// A file that is mapped here may be cut by someone else. What is gone then reads as zeros.
static void replace_page(int number, siginfo_t *fault, void *context)
{
    uintptr_t page = getauxval(AT_PAGESZ), start = (uintptr_t)fault->si_addr / page * page;

    (void)context;
    if (fault->si_code <= SI_USER || SYSTEM(mmap, start, page, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1) < 0)
        signal(number, SIG_DFL);
}

bool sampler_open(struct sampler *sampler, uint32_t pid, uint64_t hz)
{
    char offsets[128] = "";

    // In a time namespace, the records' times are by another clock than this process's.
    system_read_text("/proc/self/timens_offsets", offsets, sizeof offsets);
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = replace_page, .sa_flags = SA_SIGINFO},
              NULL);
    sampler->last_recording = sampler->last_look = clock_read_ns(CLOCK_MONOTONIC);
    sampler->next_look = sampler->last_look + LOOK_INTERVAL_NS;
    return strcspn(offsets, "123456789") >= strcspn(offsets, "\n") &&
           rings_open(&sampler->rings, pid, hz);
}

static bool is_done(const struct sampler *sampler)
{
    return sampler->rings.have_ended && !sampler->tasks.processes && sampler->closing.count == 0;
}

// A descendant without hooks, such as ssh-agent, must not keep this process and its rings for good.
static bool is_left_over(const struct sampler *sampler, uint64_t now)
{
    return now - sampler->last_recording > LONGEST_IDLE_NS &&
           !tasks_find_process(&sampler->tasks, sampler->rings.following.pid);
}

void sampler_work(struct sampler *sampler, int descriptor)
{
    for (uint64_t now = clock_read_ns(CLOCK_MONOTONIC);
         descriptor >= 0 || !(is_done(sampler) || is_left_over(sampler, now));) {
        uint64_t rest = sampler->next_look > now ? sampler->next_look - now : 0;

        if (rings_wait(&sampler->rings, descriptor, is_done(sampler) ? ENDLESS_NS : rest))
            return;
        now = clock_read_ns(CLOCK_MONOTONIC);
        read_records(sampler, now);
        if (now >= sampler->next_look)
            look_and_write(sampler, now);
    }
}

bool sampler_settle(struct sampler *sampler, int status)
{
    struct member member;

    rings_wait(&sampler->rings, -1, 0);

    uint64_t now = clock_read_ns(CLOCK_MONOTONIC);

    read_records(sampler, now);
    look_and_write(sampler, now);
    if (sampler->programs_trace && member_open(&member, sampler->programs_trace, O_RDWR) == 0) {
        if (member.header.pid == sampler->rings.following.pid)
            member_settle(&member, trace_ending_of_wait(status));
        member_close(&member);
    }
    return !sampler->rings.have_ended;
}
