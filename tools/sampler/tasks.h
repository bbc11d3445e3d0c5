// The processes and threads that are followed, and how each thread has spent its time.
//
// All zeros is empty. Times are nanoseconds of CLOCK_MONOTONIC.
#ifndef CPROF_SAMPLER_TASKS_H
#define CPROF_SAMPLER_TASKS_H

#include "tools/sampler/address_space.h"

enum task_state {
    TASK_RUNNING,
    TASK_PREEMPTED,
    TASK_BLOCKED,
    TASK_UNKNOWN, // since records were lost
};

struct task_process {
    uint32_t pid, parent_pid;
    bool is_forked, sees_kernel;
    ARRAY(char) command; // its arguments, each ended by a NUL; empty until they have been read
    struct address_space space;
    struct task *threads;
    bool is_stale;                   // records of it were lost, and /proc must be asked
    bool has_own_trace;              // and records itself there
    struct destination *destination; // the trace that it has invited the sampler to, or NULL
    struct recording *recording;     // where its samples go, or NULL
    struct task_process *previous, *next;
};

// A thread.
struct task {
    uint32_t tid;
    char name[16];
    struct task_process *process;
    enum task_state state;
    uint64_t since;               // its time is accounted for up to here
    uint64_t cpu_ns;              // its CPU clock then
    uint64_t start, cpu_at_start; // the same, from where on its time is in no ended recording
    struct thread_recording *recording;
    uintptr_t last_hole; // in its stack, where a copy has ended early
    int own_event;       // see tasks_keep_events: its descriptor plus one; -1 if it failed; or 0
    struct task *previous, *next; // in its process
    struct task *next_in_bucket;
};

enum { TASK_BUCKETS = 4096 };

struct tasks {
    struct task *buckets[TASK_BUCKETS];
    struct task_process *processes;
};

// The body may remove the process at hand.
#define each_process(process, tasks)                                                               \
    for (struct task_process *process = (tasks)->processes, *following;                            \
         process && (following = process->next, true); process = following)

// These two give NULL for one that is not known.
struct task *tasks_find(const struct tasks *tasks, uint32_t tid);
struct task_process *tasks_find_process(const struct tasks *tasks, uint32_t pid);

struct task_process *tasks_add_process(struct tasks *tasks, uint32_t pid);
struct task *tasks_add(struct tasks *tasks, struct task_process *process, uint32_t tid,
                       uint64_t time);

// Its time up to its `since` is in no later recording.
static inline void tasks_restart(struct task *task)
{
    task->start = task->since;
    task->cpu_at_start = task->cpu_ns;
}

void tasks_remove(struct tasks *tasks, struct task *task);

// For a thread that starts others: see perf_event_keep_apart.
void tasks_keep_events(struct task *task);

// Once it has no threads.
void tasks_remove_process(struct tasks *tasks, struct task_process *process);

// Reads the start of one of a thread's files in /proc, as a string; or leaves `text` alone.
// Returns its size, or a negative error.
long tasks_read_file(const struct task *task, const char *name, char *text, size_t capacity);

// Sets `command`, unless it is set: to the program's path alone, if the image is gone.
void tasks_read_command(struct task_process *process);

// Returns how many bytes could be read.
size_t tasks_read_memory(const struct task *task, uintptr_t address, void *bytes, size_t size);

// Its state now: TASK_UNKNOWN if it has ended, and TASK_RUNNING whenever it could run.
enum task_state tasks_read_state(const struct task *task);

// Whether its process is alive and has not begun to exit.
bool tasks_runs_on(const struct task *task);

// Visits what a thread's process has mapped now.
typedef void mapping_visitor(void *context, const struct perf_mapping *mapping);
void tasks_each_mapping(uint32_t tid, mapping_visitor *visit, void *context);

#endif
