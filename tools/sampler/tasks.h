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
    uint32_t pid;
    struct address_space space;
    struct task *threads;
    bool is_stale;               // records of it were lost, and /proc must be asked
    struct recording *recording; // where its samples go, or NULL
    struct task_process *previous, *next;
};

// A thread.
struct task {
    uint32_t tid;
    char name[16];
    struct task_process *process;
    enum task_state state;
    uint64_t since;  // its time is accounted for up to here
    uint64_t cpu_ns; // its CPU clock then
    struct thread_recording *recording;
    int own_event; // see tasks_keep_events: its descriptor plus one; -1 if it failed; or 0
    struct task *previous, *next; // in its process
    struct task *next_in_bucket;
};

enum { TASK_BUCKETS = 4096 };

struct tasks {
    struct task *buckets[TASK_BUCKETS];
    struct task_process *processes;
};

// These two give NULL for one that is not known.
struct task *tasks_find(const struct tasks *tasks, uint32_t tid);
struct task_process *tasks_find_process(const struct tasks *tasks, uint32_t pid);

struct task_process *tasks_add_process(struct tasks *tasks, uint32_t pid);
struct task *tasks_add(struct tasks *tasks, struct task_process *process, uint32_t tid,
                       uint64_t time);

void tasks_remove(struct tasks *tasks, struct task *task);

// For a thread that starts others: see perf_event_keep_apart.
void tasks_keep_events(struct task *task);

// Once it has no threads.
void tasks_remove_process(struct tasks *tasks, struct task_process *process);

// Reads the start of one of a thread's files in /proc, as a string; or leaves `text` alone.
void tasks_read_file(const struct task *task, const char *name, char *text, size_t capacity);

// Returns how many bytes could be read.
size_t tasks_read_memory(const struct task *task, uintptr_t address, void *bytes, size_t size);

// Its state now: TASK_UNKNOWN if it has ended, and TASK_RUNNING whenever it could run.
enum task_state tasks_read_state(const struct task *task);

// Visits what a process has mapped now.
typedef void mapping_visitor(void *context, const struct perf_mapping *mapping);
void tasks_each_mapping(uint32_t pid, mapping_visitor *visit, void *context);

#endif
