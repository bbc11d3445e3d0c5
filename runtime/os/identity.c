#include "runtime/os/identity.h"

#include <string.h>
#include <sys/prctl.h>

#include "runtime/os/system.h"
#include "runtime/os/text.h"

enum { PARENT_FIELD = 4, START_TIME_FIELD = 22, MOST_ANCESTORS = 64 };

struct status {
    uint64_t parent, start_time;
};

// Reads DIRECTORY/NUMBER/FILE. The path is built backwards, from the end of a small buffer.
static long read_numbered(const char *directory, uint64_t number, const char *file, char *buffer,
                          size_t capacity)
{
    char path[64];
    char *start = path + sizeof path - strlen(file) - 1;

    memcpy(start, file, strlen(file) + 1);
    for (; number != 0; number /= 10)
        *--start = (char)('0' + number % 10);
    start -= strlen(directory);
    memcpy(start, directory, strlen(directory));
    return system_read_text(start, buffer, capacity);
}

static struct status read_status(uint64_t pid)
{
    struct status status = {0};
    char line[512];
    long at = read_numbered("/proc/", pid, "/stat", line, sizeof line);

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

uint64_t identity_start_time(void)
{
    return read_status(SYSTEM(getpid, 0)).start_time;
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

void identity_thread_name(int tid, char name[16])
{
    char line[18] = {0};

    if (tid == 0) {
        SYSTEM(prctl, PR_GET_NAME, name);
        return;
    }
    long size = read_numbered("/proc/self/task/", tid, "/comm", line, sizeof line);

    if (size > 0) {
        line[size - 1] = '\0'; // its newline
        memcpy(name, line, 16);
    }
}
