#include "tools/command/sink.h"

#include "analyzer/base/units.h"
#include "runtime/run/retire.h"
#include "tools/command/command.h"
#include "tools/command/compressor.h"
#include "tools/command/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

bool sink_is_stream(const char *output)
{
    return path_descriptor(output) >= 0 || path_is_fifo(output);
}

static int take_descriptor(int named)
{
    if ((fcntl(named, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return -EBADF;

    int descriptor = fcntl(named, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    if (descriptor < 0)
        return -errno;
    if (named == STDOUT_FILENO)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    else if (named > STDERR_FILENO)
        close(named);
    return descriptor;
}

// Keeps other runs off the name, and leaves what is there for now.
static int hold_file(struct sink *sink)
{
    static struct text path;
    char *directory =
        memory_format("%.*s.", (int)(file_name_of(sink->name) - sink->name), sink->name);
    int error = access(directory, W_OK) == 0 ? 0 : -errno;
    struct stat status;

    free(directory);
    text_set(&path, sink->name);
    int descriptor = error ? error : trace_create(&path);

    sink->is_new_file = descriptor >= 0;
    sink->is_taken = descriptor == -EEXIST;
    if (!sink->is_taken)
        return descriptor;
    if (lstat(sink->name, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return S_ISDIR(status.st_mode) ? -EISDIR : -ENODEV;
    if (trace_file_name_is_written(sink->name))
        return -EBUSY;
    sink->descriptor = path_open_regular(sink->name, O_RDWR);
    return sink->descriptor < 0 || trace_file_lock(sink->descriptor) ? 0 : -EBUSY;
}

// Returns a descriptor or a negative error; or 0, for a file that `is_taken`.
static int open_output(struct sink *sink, const char *output)
{
    if (path_descriptor(output) >= 0)
        return take_descriptor(path_descriptor(output));
    if (!path_is_fifo(output))
        return hold_file(sink);

    int descriptor = open(output, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

    return descriptor < 0 ? -errno : descriptor;
}

static bool fail_to_write(const struct sink *sink, int error)
{
    return !complain(STATUS_RUN_FAILED, "cannot write %s: %s.", sink->name,
                     error == -EBUSY    ? "another run is writing it"
                     : error == -ENODEV ? "it is not a regular file"
                                        : strerror(-error));
}

static bool fail_to_compress(const struct sink *sink, int error)
{
    return !complain(STATUS_RUN_FAILED, "cannot run %s to compress the trace: %s.",
                     sink->compressor, strerror(-error));
}

bool sink_open(struct sink *sink, const char *output, const char *compressor)
{
    *sink =
        (struct sink){.name = memory_copy_string(strcmp(output, "-") ? output : "standard output"),
                      .descriptor = -1,
                      .compressor = compressor};
    if (compressor && !program_exists(compressor))
        return fail_to_compress(sink, -ENOENT);

    int result = open_output(sink, output);

    if (result < 0)
        return fail_to_write(sink, result);
    if (!sink->is_taken)
        sink->descriptor = result;
    return !isatty(sink->descriptor) ||
           !complain(STATUS_RUN_FAILED,
                     "%s is a terminal, and a trace is not text. Send it to a pipe or a file.",
                     sink->name);
}

// The name is claimed as the runtime would claim it.
static bool replace_file(struct sink *sink)
{
    static struct text path;
    struct retirement retirement = {.is_expendable = compressed_file_is_expendable};

    close(sink->descriptor);
    text_set(&path, sink->name);
    sink->descriptor = retire_and_create(&path, &retirement);
    if (retirement.foreign)
        complain(STATUS_SUCCESS, "what was in %s is kept as %s.", sink->name, retirement.foreign);
    return sink->descriptor >= 0 || fail_to_write(sink, sink->descriptor);
}

bool sink_begin(struct sink *sink)
{
    if (sink->is_taken && !replace_file(sink))
        return false;
    if (!sink->compressor)
        return true;

    int input = compressor_start(sink->compressor, sink->descriptor, &sink->compressor_pid);

    close(sink->descriptor);
    sink->descriptor = input;
    return input >= 0 || fail_to_compress(sink, input);
}

void sink_abandon(struct sink *sink)
{
    if (sink->is_new_file && trace_file_is_still_at(sink->descriptor, sink->name))
        unlink(sink->name);
    close(sink->descriptor);
    free(sink->name);
}

bool sink_write(const struct sink *sink, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(sink->descriptor, (const char *)bytes + done, size - done);

        if (written >= 0)
            done += written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = sink->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return fail_to_write(sink, -errno);
    }
    return true;
}

bool sink_close(struct sink *sink)
{
    bool success = close(sink->descriptor) == 0 || fail_to_write(sink, -errno);
    int status = -1;

    if (sink->compressor && (waitpid(sink->compressor_pid, &status, 0) < 0 || status != 0))
        success =
            !complain(STATUS_RUN_FAILED, "%s failed to write %s.", sink->compressor, sink->name);
    free(sink->name);
    return success;
}
