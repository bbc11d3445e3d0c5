#include "tools/sampler/tasks.h"

#include "analyzer/base/memory.h"
#include "runtime/os/maps.h"
#include "runtime/os/system.h"

#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096 };

// For both kinds of list.
#define list_add(head, item)                                                                       \
    ((item)->next = *(head), *(head) ? (void)((*(head))->previous = (item)) : (void)0,             \
     *(head) = (item))
#define list_remove(head, item)                                                                    \
    (*((item)->previous ? &(item)->previous->next : (head)) = (item)->next,                        \
     (item)->next ? (void)((item)->next->previous = (item)->previous) : (void)0)

struct task *tasks_find(const struct tasks *tasks, uint32_t tid)
{
    struct task *task = tasks->buckets[tid % TASK_BUCKETS];

    while (task && task->tid != tid)
        task = task->next_in_bucket;
    return task;
}

struct task_process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
    const struct task *leader = tasks_find(tasks, pid);
    struct task_process *process = leader ? leader->process : tasks->processes;

    while (process && process->pid != pid)
        process = process->next;
    return process;
}

struct task_process *tasks_add_process(struct tasks *tasks, uint32_t pid)
{
    struct task_process *process = memory_allocate(1, sizeof *process);

    process->pid = pid;
    return list_add(&tasks->processes, process);
}

struct task *tasks_add(struct tasks *tasks, struct task_process *process, uint32_t tid,
                       uint64_t time)
{
    struct task *task = memory_allocate(1, sizeof *task);
    struct task **bucket = &tasks->buckets[tid % TASK_BUCKETS];

    *task = (struct task){.tid = tid,
                          .process = process,
                          .state = TASK_UNKNOWN,
                          .since = time,
                          .start = time,
                          .next_in_bucket = *bucket};
    *bucket = task;
    return list_add(&process->threads, task);
}

void tasks_remove(struct tasks *tasks, struct task *task)
{
    struct task **link = &tasks->buckets[task->tid % TASK_BUCKETS];

    while (*link != task)
        link = &(*link)->next_in_bucket;
    *link = task->next_in_bucket;
    list_remove(&task->process->threads, task);
    if (task->own_event > 0)
        close(task->own_event - 1);
    free(task);
}

void tasks_keep_events(struct task *task)
{
    if (task->own_event != 0)
        return;

    int descriptor = perf_event_keep_apart(task->tid);

    task->own_event = descriptor >= 0 ? descriptor + 1 : -1;
}

void tasks_remove_process(struct tasks *tasks, struct task_process *process)
{
    list_remove(&tasks->processes, process);
    space_free(&process->space);
    array_free(&process->command);
    free(process);
}

long tasks_read_file(const struct task *task, const char *name, char *text, size_t capacity)
{
    char *path = memory_format("/proc/%u/task/%u/%s", task->process->pid, task->tid, name);
    long size = system_read_text(path, text, capacity);

    free(path);
    return size;
}

// The records are a moment old, so /proc may already show a later program.
static bool runs_program(const struct task_process *process, const struct binary *program)
{
    char *path = memory_format("/proc/%u/exe", process->threads->tid);
    struct stat status;
    bool is_same = stat(path, &status) == 0 && status.st_ino == program->status.st_ino;

    free(path);
    return is_same;
}

void tasks_read_command(struct task_process *process)
{
    const struct mapped_module *program = space_program(&process->space);
    char text[LONGEST_COMMAND] = "";

    if (process->command.count != 0)
        return;

    long size = tasks_read_file(process->threads, "cmdline", text, sizeof text);

    if (size <= 0 || (program && !runs_program(process, program->binary)))
        size = snprintf(text, sizeof text, "%.*s", (int)sizeof text - 1,
                        program ? program->binary->path : process->threads->name);
    for (long at = 0; at < size || (at == size && (size == 0 || text[size - 1] != '\0')); at++)
        array_append(&process->command, text[at]);
}

size_t tasks_read_memory(const struct task *task, uintptr_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size}, there = {(void *)address, size};
    ssize_t done = process_vm_readv((pid_t)task->tid, &here, 1, &there, 1, 0);

    return done > 0 ? done : 0;
}

enum task_state tasks_read_state(const struct task *task)
{
    char line[64] = "";

    tasks_read_file(task, "stat", line, sizeof line);

    const char *name_end = strrchr(line, ')');
    char letter = name_end && name_end[1] ? name_end[2] : 'X';

    return letter == 'R' ? TASK_RUNNING : strchr("XZ", letter) ? TASK_UNKNOWN : TASK_BLOCKED;
}

bool tasks_runs_on(const struct task *task)
{
    enum { FLAGS_FIELD = 9, IS_EXITING = 4 }; // see proc(5) and the kernel's PF_EXITING
    char line[256] = "";

    tasks_read_file(task, "stat", line, sizeof line);

    const char *at = strrchr(line, ')'); // the end of the second field

    for (int field = 2; at && field < FLAGS_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at && !(strtoul(at, NULL, 10) & IS_EXITING);
}

void tasks_each_mapping(uint32_t tid, mapping_visitor *visit, void *context)
{
    char *path = memory_format("/proc/%u/maps", tid), *line = NULL;
    FILE *maps = fopen(path, "re");
    size_t capacity = 0;

    while (maps && getline(&line, &capacity, maps) > 0) {
        line[strcspn(line, "\n")] = '\0';

        struct maps_line parsed = memory_parse_maps_line(line);

        visit(context, &(struct perf_mapping){parsed.start, parsed.end - parsed.start,
                                              parsed.offset, parsed.inode, parsed.rights[2] == 'x',
                                              parsed.name, .time = 0});
    }
    if (maps)
        fclose(maps);
    free(line);
    free(path);
}
