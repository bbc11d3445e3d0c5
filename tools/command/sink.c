#include "tools/command/sink.h"

#include "runtime/store/claim.h"
#include "tools/command/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *program, *usual_name;
} compressors[] = {{"gzip", "trace.bin.gz"}, {"zstd", "trace.bin.zst"}};

bool sink_is_stream(const char *output)
{
    return claim_descriptor_named(output) >= 0 || claim_is_fifo(output);
}

const char *sink_compressor_for(const char *output)
{
    const char *extension = strrchr(output, '.');

    for (size_t index = 0; extension && index < COUNT_OF(compressors); index++) {
        if (strcmp(extension, strrchr(compressors[index].usual_name, '.')) == 0)
            return compressors[index].program;
    }
    return NULL;
}

const char *sink_usual_name(const char *compressor)
{
    return compressors[strcmp(compressor, compressors[0].program) != 0].usual_name;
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

// Returns a descriptor or a negative error. A file is claimed as the runtime would claim it.
static int open_output(const char *output)
{
    static struct text path;

    if (claim_descriptor_named(output) >= 0)
        return take_descriptor(claim_descriptor_named(output));
    if (claim_is_fifo(output)) {
        int descriptor = open(output, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

        return descriptor < 0 ? -errno : descriptor;
    }
    text_set(&path, output);
    return claim_replacing(&path, DEFFILEMODE, NULL);
}

// It gets a process group of its own, out of the reach of the Ctrl-C that ends the program.
static int spawn_compressor(struct sink *sink, int input, char **environment)
{
    char *words[] = {(char *)sink->compressor, "-c", "-q", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, sink->descriptor, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

    int error =
        posix_spawnp(&sink->compressor_pid, words[0], &actions, &attributes, words, environment);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static bool start_compressor(struct sink *sink)
{
    ARRAY(char *) environment = {0};
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return !complain(STATUS_RUN_FAILED, "cannot make a pipe: %s.", strerror(errno));
    for (char **entry = environ; *entry; entry++) {
        if (!string_after(*entry, "LD_PRELOAD=")) // or it would be profiled
            array_append(&environment, *entry);
    }
    array_append(&environment, NULL);

    int error = spawn_compressor(sink, ends[0], environment.items);

    array_free(&environment);
    close(ends[0]);
    close(sink->descriptor);
    sink->descriptor = ends[1];
    return !error || !complain(STATUS_RUN_FAILED, "cannot run %s to compress the trace: %s.",
                               sink->compressor, strerror(error));
}

bool sink_open(struct sink *sink, const char *output, const char *compressor)
{
    *sink = (struct sink){memory_copy_string(strcmp(output, "-") ? output : "standard output"),
                          open_output(output), compressor, 0};
    if (sink->descriptor < 0)
        return !complain(STATUS_RUN_FAILED, "cannot write %s: %s.", sink->name,
                         sink->descriptor == -EBUSY    ? "another run is writing it"
                         : sink->descriptor == -ENODEV ? "it is not a regular file"
                                                       : strerror(-sink->descriptor));
    if (isatty(sink->descriptor))
        return !complain(STATUS_RUN_FAILED,
                         "%s is a terminal, and a trace is not text. Send it to a pipe or a file.",
                         sink->name);
    return !compressor || start_compressor(sink);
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
            return !complain(STATUS_RUN_FAILED, "cannot write %s: %s.", sink->name,
                             strerror(errno));
    }
    return true;
}

bool sink_close(struct sink *sink)
{
    bool success =
        close(sink->descriptor) == 0 ||
        !complain(STATUS_RUN_FAILED, "cannot write %s: %s.", sink->name, strerror(errno));
    int status = -1;

    if (sink->compressor && (waitpid(sink->compressor_pid, &status, 0) < 0 || status != 0))
        success =
            !complain(STATUS_RUN_FAILED, "%s failed to write %s.", sink->compressor, sink->name);
    free(sink->name);
    return success;
}
