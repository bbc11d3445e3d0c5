#include "runtime/run/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/os/system.h"
#include "runtime/run/trace_create.h"

enum { GUARDED_MODE = S_IRUSR, MOST_ATTEMPTS = 64 };

static int mode_of(int descriptor)
{
    struct stat status = {0};

    return SYSTEM(fstat, descriptor, &status) == 0 ? (int)(status.st_mode & ACCESSPERMS) : -1;
}

bool guard_raise(int descriptor)
{
    return SYSTEM(geteuid, 0) != 0 && mode_of(descriptor) == TRACE_FILE_MODE &&
           SYSTEM(fchmod, descriptor, GUARDED_MODE) == 0;
}

// The owner may have let others in meanwhile.
void guard_lower(int descriptor)
{
    int mode = mode_of(descriptor);

    if (mode >= 0)
        SYSTEM(fchmod, descriptor, mode | S_IWUSR);
}

static bool needs_guard(int descriptor)
{
    struct trace_header header;

    return trace_file_is_written(descriptor) && trace_file_read_open_header(descriptor, &header) &&
           !(header.flags & TRACE_PROCESS_EXITED) &&
           trace_file_read_outcome(descriptor).ending == 0;
}

// False if it is no guard that keeps this user out. Another process may be doing the same.
static bool lower_by_name(const char *path, bool *was_raised)
{
    struct trace_header header;
    int descriptor = path_open_regular(path, O_RDONLY);

    if (descriptor < 0)
        return false;
    int mode = trace_file_read_open_header(descriptor, &header) ? mode_of(descriptor) : -1;

    *was_raised = mode == GUARDED_MODE && SYSTEM(fchmod, descriptor, TRACE_FILE_MODE) == 0;
    SYSTEM(close, descriptor);
    return *was_raised || mode == TRACE_FILE_MODE;
}

int guard_open(const char *path)
{
    int descriptor = path_open_regular(path, O_RDWR);
    bool was_raised = false;

    for (int i = 0; descriptor == -EACCES && i < MOST_ATTEMPTS && lower_by_name(path, &was_raised);
         i++)
        descriptor = path_open_regular(path, O_RDWR);
    // Asked twice, as the process may end in between.
    if (descriptor >= 0 && was_raised && needs_guard(descriptor) && guard_raise(descriptor) &&
        !needs_guard(descriptor))
        guard_lower(descriptor);
    return descriptor;
}
