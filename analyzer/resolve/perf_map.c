#include "analyzer/resolve/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LINE = 8192, LARGEST_FILE = 1 << 30 };

// A file's time is coarse, and code may write its map while the process exits.
#define SLACK_NS INT64_C(2000000000)
// An exec is at one instant. A file's time lags by up to the kernel's tick.
#define EXEC_SLACK_NS INT64_C(20000000)

// Returns what follows a hexadecimal number and blanks, or NULL. `text` may be NULL.
static const char *after_number(const char *text, uint64_t *number)
{
    char *end;

    if (!text || !isxdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *number = strtoull(text, &end, 16);
    return errno == 0 && isblank((unsigned char)*end) ? end + strspn(end, " \t") : NULL;
}

// "START SIZE NAME".
static bool add_line(struct perf_map *map, const char *line)
{
    uint64_t start = 0, size = 0;
    const char *name = after_number(after_number(line, &start), &size);

    if (!name || *name == '\0' || start + size < start)
        return false;

    uint32_t index = array_append(&map->names, arena_format(&map->arena, "%s", name));

    range_map_add(&map->earliest, start, start + size, index);
    range_map_add(&map->latest, start, start + size, index);
    return true;
}

// Returns how many lines made no sense. A last line with no end may be half written.
static int64_t add_lines(struct perf_map *map, FILE *file)
{
    char line[LONGEST_LINE];
    size_t size = 0;
    int64_t bad_lines = 0;

    for (int byte; (byte = getc_unlocked(file)) != EOF;) {
        if (byte == '\n') {
            size -= size > 0 && line[size - 1] == '\r';
            line[size] = '\0';
            bad_lines += size > 0 && !add_line(map, line);
            size = 0;
        } else if (size < sizeof line - 1) {
            line[size++] = (char)byte;
        }
    }
    range_map_finish(&map->earliest, FIRST_ADDED_WINS);
    range_map_finish(&map->latest, LAST_ADDED_WINS);
    return bad_lines + (size > 0);
}

static double clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

// How long the process had run when its trace began. Only its own host knows when that booted.
static double age_at_start(const struct map_writer *writer, bool is_on_its_host)
{
    if (!is_on_its_host || writer->kernel_start_time == 0)
        return writer->may_be_attached ? INFINITY : 0;

    double birth = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME) +
                   (double)writer->kernel_start_time * 1e9 / (double)sysconf(_SC_CLK_TCK);

    return fmax((double)writer->start_unix_ns - birth, 0);
}

// Why the file cannot be this process's, or NULL. Pids come round again, and anyone may write to
// /tmp; but a copy elsewhere may be of any later date.
static const char *objection(const struct stat *file, const struct map_writer *writer,
                             const char *trace_path, bool is_in_tmp)
{
    double since_start = (double)file->st_mtim.tv_sec * 1e9 + (double)file->st_mtim.tv_nsec -
                         (double)writer->start_unix_ns;
    struct stat trace;

    if (!S_ISREG(file->st_mode))
        return "it is not a regular file";
    if (file->st_size > LARGEST_FILE)
        return "it is over 1 GiB";
    if (since_start + age_at_start(writer, is_in_tmp) < -SLACK_NS)
        return "it is older than the process";
    if (writer->follows_exec && since_start < -EXEC_SLACK_NS)
        return "it was written before the process executed this program";
    if (!is_in_tmp)
        return NULL;
    if (file->st_uid != 0 && file->st_uid != geteuid() &&
        !(stat(trace_path, &trace) == 0 && trace.st_uid == file->st_uid))
        return "it is another user's";
    if (writer->ending == ENDING_EXIT && since_start > (double)writer->wall_ns + SLACK_NS)
        return "it was written after the process had ended";
    if (writer->ending == ENDING_EXEC && since_start > (double)writer->wall_ns + EXEC_SLACK_NS)
        return "it was written after the process had executed another program";
    return NULL;
}

// Takes `path` over.
static void try_file(struct perf_map *map, struct profile *profile, const struct map_writer *writer,
                     const char *trace, char *path, bool is_in_tmp)
{
    struct stat status;

    if (map->path || (is_in_tmp ? lstat : stat)(path, &status) != 0) {
        free(path);
        return;
    }

    const char *problem = objection(&status, writer, trace, is_in_tmp);
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | (is_in_tmp ? O_NOFOLLOW : 0);
    int descriptor = problem ? -1 : open(path, flags);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");

    if (!file) {
        profile_warn(profile, "%s is not used to name generated code: %s.", path,
                     problem ? problem : strerror(errno));
        free(path);
        return;
    }

    int64_t bad_lines = add_lines(map, file);

    fclose(file);
    map->path = path;
    if (bad_lines > 0)
        profile_warn(profile, "%s has %s %s left out: each must be START SIZE NAME and a newline.",
                     path, readable_count(bad_lines).text,
                     plural(bad_lines, "line that is", "lines that are"));
}

void perf_map_read(struct perf_map *map, struct profile *profile, const struct map_writer *writer,
                   const struct map_search *search)
{
    const char *trace = search->trace;
    int directory_size = (int)(file_name_of(trace) - trace);
    uint32_t pid = writer->pid;
    struct utsname system;

    map->was_sought = true;
    for (size_t index = 0; index < search->directory_count; index++)
        try_file(map, profile, writer, trace,
                 memory_format("%s/perf-%u.map", search->directories[index], pid), false);
    try_file(map, profile, writer, trace,
             memory_format("%.*sperf-%u.map", directory_size, trace, pid), false);
    if (uname(&system) == 0 && strcmp(system.nodename, search->host) == 0)
        try_file(map, profile, writer, trace, memory_format("/tmp/perf-%u.map", pid), true);
}

const char *perf_map_name(const struct perf_map *map, struct profile *profile, uint64_t address)
{
    uint32_t latest = range_map_find(&map->latest, address);

    if (latest == RANGE_ABSENT)
        return NULL;

    const char *name = map->names.items[latest];

    if (strcmp(name, map->names.items[range_map_find(&map->earliest, address)]) != 0)
        profile_warn(profile,
                     "%s gives some sampled addresses several names, and does not say when each "
                     "held. The last is used, so code that was replaced may be misnamed.",
                     map->path);
    return name;
}

void perf_map_free(struct perf_map *map)
{
    free(map->path);
    array_free(&map->names);
    range_map_free(&map->earliest);
    range_map_free(&map->latest);
    arena_free(&map->arena);
    *map = (struct perf_map){0};
}
