#include "analyzer/cli/output.h"

#include "analyzer/base/progress.h"
#include "analyzer/base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char temporary[PATH_MAX];
static volatile sig_atomic_t has_temporary;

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

// `existing` is NULL if nothing is at `path`. Fails as open does.
static int open_file(struct output *output, const char *path, const struct stat *existing)
{
    if (!existing) {
        output->replaced = memory_copy_string(path);
        return create_temporary(path, mode_of_new_files());
    }
    if (!S_ISREG(existing->st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (access(path, W_OK) != 0 || !(output->replaced = realpath(path, NULL)))
        return -1;
    return create_temporary(output->replaced, existing->st_mode & 0777);
}

static bool fail(struct output *output, int failure, struct error *error)
{
    output_abandon();
    free(output->replaced);
    return error_set(error, "cannot write %s: %s", output->name, strerror(failure));
}

bool output_open(struct output *output, const char *path, struct error *error)
{
    struct stat status;
    bool exists = path && stat(path, &status) == 0;

    progress_end();
    *output =
        (struct output){.name = path ? path : "the report",
                        .is_standard = !path || (exists && is_open_as(&status, STDOUT_FILENO))};

    int descriptor =
        output->is_standard ? STDOUT_FILENO : open_file(output, path, exists ? &status : NULL);

    output->writer = writer_to(descriptor);
    return descriptor >= 0 || fail(output, errno, error);
}

bool output_close(struct output *output, struct error *error)
{
    int failure = writer_finish(&output->writer);

    if (!output->is_standard && close(output->writer.descriptor) != 0 && !failure)
        failure = errno;
    if (output->replaced && !failure && rename(temporary, output->replaced) != 0)
        failure = errno;
    if (failure && failure != EPIPE)
        return fail(output, failure, error);
    has_temporary = false;
    free(output->replaced);
    return true;
}
