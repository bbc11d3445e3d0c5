#include "runtime/run/output_pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "runtime/run/trace_create.h"

enum {
    PAUSE_NS = 20000000,
    PAUSES_FOR_A_READER = 100, // 2 s
    PAUSES_FOR_ROOM = 1500,    // 30 s
    MOST_ANCESTORS = 16,
};

#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))

struct output_pipe output_pipe;

static bool matches(const struct stat *status)
{
    return status->st_dev == output_pipe.device && status->st_ino == output_pipe.inode;
}

static bool is_open_at(long descriptor)
{
    struct stat status = {0};

    return descriptor >= 0 && SYSTEM(fstat, descriptor, &status) == 0 && matches(&status);
}

static int keep(int descriptor)
{
    long high = SYSTEM(fcntl, descriptor, F_DUPFD, trace_file_usual_descriptor());

    if (high >= 0)
        output_pipe.descriptor = high;
    return high < 0 ? (int)high : 0;
}

// Only for a pipe: opened anew, it can be made not to block without the program seeing that.
static int keep_reopened(const char *path)
{
    struct stat status = {0};

    if (SYSTEM(newfstatat, AT_FDCWD, path, &status, 0) != 0 || !matches(&status) ||
        !S_ISFIFO(status.st_mode))
        return -EBADF;
    int descriptor = system_open(path, O_WRONLY, 0);
    int error = descriptor < 0 ? descriptor : is_open_at(descriptor) ? keep(descriptor) : -EBADF;

    if (descriptor >= 0)
        SYSTEM(close, descriptor);
    return error;
}

static int keep_reopened_from(uint64_t pid, uint64_t descriptor)
{
    static struct text link;

    text_set(&link, "/proc/");
    text_add_decimal(&link, pid);
    text_add(&link, "/fd/");
    text_add_decimal(&link, descriptor);
    return keep_reopened(link.data);
}

static int keep_named(const char *path)
{
    int named = path_descriptor(path);

    if (named < 0)
        return keep_reopened(path);
    if (!is_open_at(named) || (SYSTEM(fcntl, named, F_GETFL) & O_ACCMODE) == O_RDONLY)
        return -EBADF;
    return keep_reopened_from(SYSTEM(getpid, 0), named) == 0 ? 0 : keep(named);
}

int output_pipe_open(const char *path)
{
    struct stat status = {0};
    int named = path_descriptor(path);
    int error =
        (int)(named >= 0 ? SYSTEM(fstat, named, &status)
                         : SYSTEM(newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW));

    if (error != 0)
        return error;
    if (!S_ISFIFO(status.st_mode) && !S_ISSOCK(status.st_mode) && !S_ISREG(status.st_mode))
        return -ENOTTY;
    output_pipe.device = status.st_dev;
    output_pipe.inode = status.st_ino;
    for (int i = 0; (error = keep_named(path)) == -ENXIO && i < PAUSES_FOR_A_READER; i++)
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    if (error != 0)
        output_pipe.device = output_pipe.inode = 0;
    return error;
}

int output_pipe_find(const char *path)
{
    if (is_open_at((long)output_pipe.descriptor))
        return 0;
    int error = keep_named(path);
    uint32_t pid = (uint32_t)SYSTEM(getppid, 0);

    for (int i = 0; error == -EBADF && i < MOST_ANCESTORS && pid != 0; i++) {
        error = keep_reopened_from(pid, output_pipe.descriptor);
        pid = identity_parent(pid);
    }
    return error;
}

static bool has_room(long wait_ns)
{
    struct pollfd wanted = {.fd = (int)output_pipe.descriptor, .events = POLLOUT};

    return SYSTEM(ppoll, &wanted, 1, &(struct timespec){.tv_nsec = wait_ns}, NULL, 0) > 0;
}

static bool is_asked_to_end(uint64_t pending_before)
{
    return signals_before_write() & ~pending_before &
           (BIT_OF(SIGHUP) | BIT_OF(SIGINT) | BIT_OF(SIGQUIT) | BIT_OF(SIGTERM));
}

int output_pipe_write(const void *bytes, size_t size, bool waits)
{
    uint64_t pending = signals_before_write();
    long result = 0;
    int pauses = 0;

    for (size_t done = 0; done < size && result >= 0; done += result) {
        bool must_finish = waits || done > 0; // only a pipe takes all or nothing

        result =
            has_room(must_finish ? PAUSE_NS : 0)
                ? SYSTEM(write, output_pipe.descriptor, (const char *)bytes + done, size - done)
                : -EAGAIN;
        if (result == 0 || (result == -EAGAIN && must_finish))
            result = is_asked_to_end(pending) ? -EINTR : ++pauses > PAUSES_FOR_ROOM ? -ETIME : 0;
    }
    if (result < 0 && result != -EAGAIN)
        signals_after_write(pending);
    return result < 0 ? (int)result : 0;
}
