#include "analyzer/read/live_threads.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_TEXT = 1024, START_TIME_FIELD = 22 };

// Leaves `text` empty if the thread is gone.
static void read_task_file(char text[LONGEST_TEXT], uint32_t pid, uint32_t tid, const char *name)
{
    char *path = memory_format("/proc/%u/task/%u/%s", pid, tid, name);
    FILE *file = fopen(path, "re");

    text[file ? fread(text, 1, LONGEST_TEXT - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    free(path);
}

// In another pid namespace, or on another machine, the pid is some other process's.
static bool is_running_here(const struct trace_header *header)
{
    char text[LONGEST_TEXT];

    read_task_file(text, header->pid, header->pid, "stat");

    const char *at = strrchr(text, ')'); // the end of the second field, which may hold spaces

    for (int field = 2; at && field < START_TIME_FIELD; field++)
        at = strchr(at + 1, ' ');
    return at && strtoull(at, NULL, 10) == header->kernel_start_time;
}

static void update(const struct trace_header *header, struct trace_thread *fields)
{
    char text[LONGEST_TEXT];

    read_task_file(text, header->pid, fields->tid, "comm");
    if (*text) {
        memset(fields->name, 0, sizeof fields->name);
        memcpy(fields->name, text, strnlen(text, sizeof fields->name) - 1); // less its newline
    }
    read_task_file(text, header->pid, fields->tid, "schedstat");
    trace_note_cpu_clock(header, fields, strtoull(text, NULL, 10));
}

void update_live_threads(struct image *image)
{
    const struct trace_header *header = &image->file.header;

    if (!image->file.live || header->flags & (TRACE_PROCESS_SNAPSHOT | TRACE_PROCESS_EXITED) ||
        !is_running_here(header))
        return;
    array_each(thread, &image->threads) {
        if (thread_is_open(thread))
            update(header, &thread->fields);
    }
}
