#include "runtime/run/run.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/retire.h"
#include "runtime/run/shared_counts.h"
#include "runtime/run/trace_create.h"

enum { MOST_IMAGES_OF_A_PID = 100000, MOST_ANCESTORS = 16 };

struct run run;

static uint32_t other_pid; // see run_begin_for

static uint32_t own_pid(void)
{
    return other_pid != 0 ? other_pid : (uint32_t)SYSTEM(getpid, 0);
}

// Returns false for an escape that does not exist.
static bool add_escape(struct text *path, char letter, uint32_t pid)
{
    static struct utsname system;

    switch (letter) {
    case '%':
        text_add(path, "%");
        return true;
    case 'p':
        text_add_decimal(path, pid);
        return true;
    case 't':
        text_add_decimal(path, clock_read_ns(CLOCK_REALTIME) / 1000000000);
        return true;
    case 'h':
        SYSTEM(uname, &system);
        text_add(path, string_file_name(system.nodename));
        return true;
    case 'a':
        job_add_task_name(path, run.job.task);
        return true;
    case 'r':
        text_add_decimal(path, run.job.rank > 0 ? run.job.rank : 0);
        return true;
    default:
        return false;
    }
}

static bool add_expanded(struct text *path, const char *pattern, uint32_t pid)
{
    for (; *pattern != '\0'; pattern++) {
        if (*pattern != '%')
            text_add_bytes(path, pattern, 1);
        else if (!add_escape(path, *++pattern, pid))
            return false;
    }
    return true;
}

static bool uses_pid(const char *pattern)
{
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '%' && *++pattern == 'p')
            return true;
    }
    return false;
}

bool run_pattern_is_valid(const char *pattern)
{
    text_cut(&run.first, 0);
    return add_expanded(&run.first, pattern, own_pid()) && !run.first.overflowed;
}

static void name_first_file(void)
{
    text_cut(&run.first, 0);
    if (run.pattern.data[0] != '/') {
        long size = SYSTEM(getcwd, run.first.data, sizeof run.first.data);

        text_cut(&run.first, size > 0 && run.first.data[0] == '/' ? size - 1 : 0);
        if (run.first.size > 1)
            text_add(&run.first, "/");
    }
    add_expanded(&run.first, run.pattern.data, own_pid());
}

// Returns what follows a number and its `ending`, or NULL. `text` may be NULL.
static const char *after_field(const char *text, uint64_t *number, char ending)
{
    text = text != NULL ? string_parse_number(text, 16, number) : NULL;
    return text != NULL && *text == ending ? text + 1 : NULL;
}

// The value is "RUN:SHARED_COUNTS:SETTINGS:FIRST", or with an output pipe
// "RUN:SHARED_COUNTS:SETTINGS|DEVICE:INODE:DESCRIPTOR:FIRST".
static bool join_inherited(const char *value)
{
    struct output_pipe named = {0};
    uint64_t settings = 0, counts_id = 0;
    const char *rest = after_field(after_field(value, &run.id, ':'), &counts_id, ':');
    const char *first = after_field(rest, &settings, ':');

    if (first == NULL) {
        rest = after_field(after_field(rest, &settings, '|'), &named.device, ':');
        first = after_field(after_field(rest, &named.inode, ':'), &named.descriptor, ':');
        named.is_chosen = true;
    }
    if (first == NULL || settings != run.settings)
        return false;
    output_pipe = named;
    shared_counts_join((int)counts_id, run.id);
    text_set(&run.first, first);
    return true;
}

// For a program executed with an environment of its parent's own making.
static bool join_ancestor(void)
{
    struct trace_header header;

    if (!trace_file_read_header(run.first.data, &header) ||
        !identity_is_self_or_ancestor(header.pid, header.kernel_start_time))
        return false;
    run.id = header.run_id;
    return true;
}

// Leaves in run.first the name of the trace that `pid` has open. Another user's does not count:
// they would choose where this process writes.
static bool find_open_trace(uint32_t pid, int descriptor, struct trace_header *header)
{
    static struct text link;
    struct stat status = {0};

    text_set(&link, "/proc/");
    text_add_decimal(&link, pid);
    text_add(&link, "/fd/");
    text_add_decimal(&link, descriptor);
    long size = SYSTEM(readlinkat, AT_FDCWD, link.data, run.first.data, sizeof run.first.data - 1);

    text_cut(&run.first, size > 0 ? size : 0);
    return run.first.data[0] == '/' &&
           SYSTEM(newfstatat, AT_FDCWD, run.first.data, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_uid == SYSTEM(geteuid, 0) && trace_file_read_header(run.first.data, header) &&
           header->pid == pid;
}

// Turns FIRST.RUN.PID into FIRST.
static void cut_run_suffix(void)
{
    struct run_infix infix = run_infix(run.id);

    for (size_t at = 0; at < run.first.size; at++) {
        if (string_after(run.first.data + at, infix.text) != NULL)
            text_cut(&run.first, at);
    }
}

// The same, for one that has also lost the run's directory or its CPROF_OUTPUT.
static bool join_distant_ancestor(void)
{
    struct trace_header header;
    uint32_t pid = (uint32_t)SYSTEM(getppid, 0);
    int descriptor = trace_file_usual_descriptor();

    for (int i = 0; i < MOST_ANCESTORS && pid != 0; i++, pid = identity_parent(pid)) {
        if (find_open_trace(pid, descriptor, &header)) {
            run.id = header.run_id;
            cut_run_suffix();
            return true;
        }
    }
    name_first_file();
    return false;
}

static void join_or_begin(void)
{
    name_first_file();
    output_pipe.is_chosen = !run.privileged && !run.chose_nothing &&
                            (path_descriptor(run.first.data) >= 0 || path_is_fifo(run.first.data));
    run.started =
        !run.privileged && (join_ancestor() || (run.chose_nothing && join_distant_ancestor()));
    if (!run.started)
        run.id = system_random();
}

static void choose_name(const char *pattern, struct job job)
{
    text_set(&run.pattern, string_equals(pattern, "-") ? "/dev/stdout" : pattern);
    run.job = job;
    run.named_by_pid = uses_pid(string_file_name(pattern));
    run.settings = trace_hash_word(TRACE_HASH_SEED, job.rank);
    for (; *pattern != '\0'; pattern++)
        run.settings = trace_hash_word(run.settings, *pattern);
}

void run_begin_for(uint32_t pid, const char *pattern, struct job job)
{
    other_pid = pid;
    choose_name(pattern, job);
    name_first_file();
    run.id = system_random();
}

void run_find(const char *pattern, struct job job, const char *inherited, bool privileged)
{
    choose_name(pattern, job);
    run.privileged = privileged;
    run.chose_nothing = inherited == NULL && string_equals(run.pattern.data, RUN_USUAL_NAME);
    run.started = inherited != NULL && join_inherited(inherited);
    if (!run.started)
        join_or_begin();
    // Its descendants may become other users, who cannot open its files.
    if (!privileged && SYSTEM(geteuid, 0) == 0)
        shared_counts_create(run.id);
}

static size_t directory_size(void)
{
    return string_file_name(run.first.data) - run.first.data;
}

// After the first `size` bytes of `path`: nothing for 1, then "-2", "-3"...
static void set_number(struct text *path, size_t size, int number)
{
    text_cut(path, size);
    if (number > 1) {
        text_add(path, "-");
        text_add_decimal(path, number);
    }
}

static int create_numbered(struct text *path)
{
    size_t size = path->size;
    int result = trace_create(path);

    for (int number = 2; result == -EEXIST && number <= MOST_IMAGES_OF_A_PID; number++) {
        set_number(path, size, number);
        result = trace_create(path);
    }
    return result;
}

static void name_later_file(struct text *path, uint32_t pid)
{
    text_set(path, run.first.data);
    if (run.named_by_pid) {
        text_cut(path, directory_size());
        add_expanded(path, string_file_name(run.pattern.data), pid);
    } else {
        text_add(path, run_infix(run.id).text);
        text_add_decimal(path, pid);
    }
}

bool run_find_last_file(struct text *path, uint32_t pid)
{
    struct stat status;
    int count = 0;

    name_later_file(path, pid);
    size_t size = path->size;

    while (!path->overflowed && count < MOST_IMAGES_OF_A_PID &&
           SYSTEM(newfstatat, AT_FDCWD, path->data, &status, AT_SYMLINK_NOFOLLOW) == 0)
        set_number(path, size, ++count + 1);
    set_number(path, size, count);
    return count > 0;
}

// Ranks or tasks that are given one name must not take each other's traces for those of a job
// before.
static bool is_of_same_job(const struct trace_header *header)
{
    const struct job *job = &run.job;

    if (job->task.number != 0 && header->array_task != 0 && header->array_id == job->task.array &&
        header->array_task != job->task.number)
        return true;
    return job->rank >= 0 && header->rank >= 0 && header->rank != job->rank &&
           header->job_id == job->id && header->job_size == job->size;
}

int run_create_beside(struct text *path)
{
    text_add(path, ".");
    text_add_decimal(path, own_pid());
    return create_numbered(path);
}

static int create_first_file(struct text *path)
{
    struct retirement retirement = {.is_spared = is_of_same_job};
    int result = retire_and_create(path, &retirement);

    run.replaced_runs = result >= 0 ? retirement.replaced_runs : 0;
    run.foreign = retirement.foreign;
    if (result == -EBUSY) {
        result = run_create_beside(path);
        text_set(&run.first, path->data);
    }
    run.started = result >= 0;
    return result;
}

int run_check_directory(struct text *path)
{
    text_set(path, run.first.data);
    text_cut(path, directory_size());
    int result = (int)SYSTEM(faccessat, AT_FDCWD, path->data, W_OK);

    text_set(path, run.first.data);
    return result;
}

int run_create_file(struct text *path)
{
    text_set(path, run.first.data);
    // Privilege must not let a user create or rename files where they could not themselves.
    int error = run.first.overflowed ? -ENAMETOOLONG
                : run.privileged     ? run_check_directory(path)
                                     : 0;

    if (error != 0)
        return error;
    if (!run.started)
        return create_first_file(path);
    name_later_file(path, own_pid());
    return create_numbered(path);
}

// Even after a failure the run counts as started: to a child, the same number may be another file.
int run_open_output_pipe(struct text *path)
{
    bool first = !run.started;

    text_set(path, run.first.data);
    run.started = true;
    return first ? output_pipe_open(path->data) : output_pipe_find(path->data);
}

static void add_field(struct text *entry, uint64_t number, const char *ending)
{
    text_add_hex(entry, number, 1);
    text_add(entry, ending);
}

const char *run_environment_entry(void)
{
    static struct text entry;

    text_set(&entry, RUN_VARIABLE "=");
    add_field(&entry, run.id, ":");
    add_field(&entry, (uint32_t)shared_counts_id(), ":");
    add_field(&entry, run.settings, output_pipe.is_chosen ? "|" : ":");
    if (output_pipe.is_chosen) {
        add_field(&entry, output_pipe.device, ":");
        add_field(&entry, output_pipe.inode, ":");
        add_field(&entry, output_pipe.descriptor, ":");
    }
    text_add(&entry, run.first.data);
    return entry.overflowed ? NULL : entry.data;
}
