#include "runtime/os/identity.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

#include "runtime/os/system.h"
#include "runtime/os/text.h"

enum { PARENT_FIELD = 4, START_TIME_FIELD = 22, MOST_ANCESTORS = 64 };

struct status {
    uint64_t parent, start_time;
};

// These put their text before `start`, and return the new start.
static char *prepend(char *start, const char *text)
{
    for (const char *end = text + strlen(text); end != text;)
        *--start = *--end;
    return start;
}

static char *prepend_number(char *start, uint32_t number)
{
    for (; number != 0; number /= 10)
        *--start = (char)('0' + number % 10);
    return start;
}

// Reads a file of a process, or of one of its threads. A `pid` of 0 is this process, and a `tid` of
// 0 is none. The path is built backwards, from the end of a small buffer.
static long read_file(uint32_t pid, uint32_t tid, const char *file, char *buffer, size_t capacity)
{
    char path[64] = "", *start = prepend(path + sizeof path - 1, file);

    if (tid != 0)
        start = prepend(prepend_number(start, tid), "/task/");
    start = pid != 0 ? prepend_number(start, pid) : prepend(start, "self");
    return system_read_text(prepend(start, "/proc/"), buffer, capacity);
}

static struct status read_status(uint64_t pid)
{
    struct status status = {0};
    char line[512];
    long at = pid != 0 ? read_file((uint32_t)pid, 0, "/stat", line, sizeof line) : 0;

    // The second field is the name, which may itself hold spaces and parentheses.
    while (at > 0 && line[at - 1] != ')')
        at--;
    for (int field = 2; at > 0 && line[at] != '\0'; at++) {
        if (line[at] != ' ')
            continue;
        if (++field == PARENT_FIELD)
            string_parse_number(line + at + 1, 10, &status.parent);
        else if (field == START_TIME_FIELD)
            string_parse_number(line + at + 1, 10, &status.start_time);
    }
    return status;
}

uint64_t identity_start_time(uint32_t pid)
{
    return read_status(pid).start_time;
}

size_t identity_command(uint32_t pid, char *buffer, size_t capacity)
{
    long size = pid != 0 ? read_file(pid, 0, "/cmdline", buffer, capacity) : 0;

    return size > 0 ? (size_t)size : 0;
}

uint32_t identity_parent(uint32_t pid)
{
    return (uint32_t)read_status(pid).parent;
}

bool identity_is_self_or_ancestor(uint32_t pid, uint64_t start_time)
{
    uint64_t candidate = SYSTEM(getpid, 0);

    if (start_time == 0 || read_status(pid).start_time != start_time)
        return false;
    for (int i = 0; i < MOST_ANCESTORS && candidate != 0 && candidate != pid; i++)
        candidate = read_status(candidate).parent;
    return candidate == pid;
}

int identity_thread_id(void)
{
    long tid = SYSTEM(gettid, 0);

    return tid > 0 ? (int)tid : identity_libc_thread_id();
}

void identity_thread_name(uint32_t pid, uint32_t tid, char name[16])
{
    char line[18] = {0};

    if (tid == 0) {
        SYSTEM(prctl, PR_GET_NAME, name);
        return;
    }
    long size = read_file(pid, tid, "/comm", line, sizeof line);

    if (size > 0) {
        line[size - 1] = '\0'; // its newline
        memcpy(name, line, 16);
    }
}

uint64_t identity_thread_cpu_ns(uint32_t pid, uint32_t tid)
{
    char line[32];
    uint64_t ns = 0;

    if (read_file(pid, tid, "/schedstat", line, sizeof line) > 0)
        string_parse_number(line, 10, &ns);
    return ns;
}

void identity_each_thread(void (*visit)(uint64_t tid, void *context), void *context)
{
    int directory = system_open("/proc/self/task", O_RDONLY | O_DIRECTORY, 0);
    _Alignas(struct dirent64) char entries[512];
    uint64_t tid;
    long size;

    if (directory < 0)
        return;
    while ((size = SYSTEM(getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(entries + at))->d_reclen) {
            if (string_parse_number(((struct dirent64 *)(entries + at))->d_name, 10, &tid))
                visit(tid, context);
        }
    }
    SYSTEM(close, directory);
}

struct status_field {
    const char *label;
    uint64_t value;
};

static void read_field(const char *line, void *context)
{
    struct status_field *field = context;
    const char *value = string_after(line, field->label);

    if (value != NULL)
        string_parse_number(value, 10, &field->value);
}

uint64_t identity_thread_status(const char *label)
{
    struct status_field field = {label, 0};

    system_each_line("/proc/thread-self/status", read_field, &field);
    return field.value;
}
