#include "analyzer/cli/output.h"

#include "analyzer/base/progress.h"
#include "analyzer/base/units.h"
#include "analyzer/cli/command.h"
#include "analyzer/cli/own_files.h"
#include "analyzer/encode/layout.h"
#include "analyzer/read/file.h"
#include "analyzer/read/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 }; // as in the kernel

static char temporary[PATH_MAX];
static volatile sig_atomic_t has_temporary;

static struct {
    const char *format;
    bool is_pack;
    mode_t most_if_new, most_if_old;
} expected = {.most_if_new = ACCESSPERMS, .most_if_old = ACCESSPERMS};

void output_expect(const char *format, bool is_pack)
{
    expected.format = format;
    expected.is_pack = is_pack;
}

void output_make_private(mode_t most)
{
    expected.most_if_new = S_IRWXU;
    expected.most_if_old &= most;
}

void output_abandon(void)
{
    if (has_temporary)
        unlink(temporary);
    has_temporary = false;
}

static bool is_open_as(const struct stat *status, int descriptor)
{
    struct stat opened;

    return fstat(descriptor, &opened) == 0 && opened.st_dev == status->st_dev &&
           opened.st_ino == status->st_ino;
}

bool is_same_destination(int one, int other)
{
    struct stat status;

    return fstat(one, &status) == 0 && is_open_as(&status, other);
}

bool is_capable_terminal(int descriptor)
{
    const char *terminal = getenv("TERM");

    return isatty(descriptor) && terminal && *terminal && strcmp(terminal, "dumb") != 0;
}

static mode_t mode_of_new_files(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return 0666 & ~mask;
}

// It lies beside its target, because a rename cannot cross file systems.
static int create_temporary(const char *target, mode_t mode)
{
    int size = snprintf(temporary, sizeof temporary, "%.*s.cprof-XXXXXX",
                        (int)(file_name_of(target) - target), target);

    if (size >= (int)sizeof temporary) {
        errno = ENAMETOOLONG;
        return -1;
    }

    int descriptor = mkostemp(temporary, O_CLOEXEC);

    has_temporary = descriptor >= 0;
    if (has_temporary)
        fchmod(descriptor, mode); // some file systems have no modes, and the report matters more
    return descriptor;
}

// Where a new file at `path` would be, as a symbolic link may lead to one that is not there yet.
// Fails as realpath does.
static char *follow_links(const char *path)
{
    char *current = memory_copy_string(path), target[PATH_MAX];

    for (int links = 0; links < MOST_LINKS; links++) {
        int size = (int)readlink(current, target, sizeof target);

        if (size <= 0)
            return current;

        int directory_size = target[0] == '/' ? 0 : (int)(file_name_of(current) - current);
        char *next = memory_format("%.*s%.*s", directory_size, current, size, target);

        free(current);
        current = next;
    }
    free(current);
    errno = ELOOP;
    return NULL;
}

// Fails as open does.
static int open_file(struct output *output, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0) {
        if (errno != ENOENT || !(output->replaced = follow_links(path)))
            return -1;
        return create_temporary(output->replaced, mode_of_new_files() & expected.most_if_new);
    }
    if (!S_ISREG(status.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (access(path, W_OK) != 0 || !(output->replaced = realpath(path, NULL)))
        return -1;
    return create_temporary(output->replaced, status.st_mode & expected.most_if_old);
}

// The descriptor that `path` leads to, as /dev/stderr and /dev/fd/3 do; or -1.
static int inherited_descriptor(const char *path)
{
    int named = (int)strtol(file_name_of(path), NULL, 10);
    bool is_numbered = fnmatch("/*/fd/[0-9]*", path, 0) == 0 && fcntl(named, F_GETFD) == 0;
    struct stat status;

    if (stat(path, &status) != 0)
        return -1;
    if (is_numbered && is_open_as(&status, named))
        return named;
    return is_open_as(&status, STDOUT_FILENO)   ? STDOUT_FILENO
           : is_open_as(&status, STDERR_FILENO) ? STDERR_FILENO
                                                : -1;
}

static bool refuse(const char *path, const char *what, struct error *error)
{
    return error_set(error, "%s is %s, and will not be overwritten. Give -o another name.", path,
                     what);
}

bool output_check(const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return true;
    if (S_ISBLK(status.st_mode))
        return refuse(path, "a disk", error);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    if (file_has_pack_magic(path))
        return expected.is_pack || refuse(path, "a pack", error);
    return (!file_has_trace_magic(path) && !file_is_stream(path)) || refuse(path, "a trace", error);
}

// Asked just before the rename, so that a file which has come meanwhile is safe too.
static bool may_replace(const char *path, struct error *error)
{
    struct stat status;

    if (!output_check(path, error))
        return false;
    return stat(path, &status) != 0 || status.st_size == 0 || file_has_pack_magic(path) ||
           file_is_own_report(path, expected.format) ||
           error_set(error,
                     "%s is not known to be cprof's own output, and will not be overwritten. Give "
                     "-o another name, or remove the file first.",
                     path);
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    int descriptor = path ? inherited_descriptor(path) : STDOUT_FILENO;
    struct stat status;

    progress_end();
    *output = (struct output){.name = path ? path : "the report", .is_inherited = descriptor >= 0};
    if (path && !output->is_inherited)
        descriptor = open_file(output, path);
    if (descriptor < 0) {
        error_set(error, "cannot write %s: %s", output->name, strerror(errno));
        free(output->replaced);
        return false;
    }
    output->started_empty =
        fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
    output->writer = writer_to(descriptor);
    return true;
}

// Returns an errno, or 0.
static int finish_writing(struct output *output)
{
    int failure = writer_finish(&output->writer);

    if (!failure && output->started_empty && !expected.is_pack) {
        char *path = memory_format("/proc/self/fd/%d", output->writer.descriptor);

        file_mark_as_own(output->replaced ? temporary : path);
        free(path);
    }
    if (!output->is_inherited && close(output->writer.descriptor) != 0 && !failure)
        failure = errno;
    return failure;
}

static bool put_in_place(struct output *output, struct error *error)
{
    int failure = finish_writing(output);

    if (output->replaced && !failure) {
        if (!may_replace(output->replaced, error))
            return false;
        failure = rename(temporary, output->replaced) == 0 ? 0 : errno;
        has_temporary = failure != 0;
    }
    return !failure || failure == EPIPE ||
           error_set(error, "cannot write %s: %s", output->name, strerror(failure));
}

bool output_close(struct output *output, struct error *error)
{
    bool success = put_in_place(output, error);
    struct writer messages = writer_to(STDERR_FILENO);

    output_abandon();
    array_each(sentence, &output->notes.sentences) {
        if (success)
            write_paragraph(&messages, COMMAND ": ", *sentence, INT_MAX);
        free(*sentence);
    }
    writer_finish(&messages);
    array_free(&output->notes.sentences);
    free(output->replaced);
    return success;
}
