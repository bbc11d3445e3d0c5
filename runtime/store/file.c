#include "runtime/store/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/run/guard.h"
#include "runtime/run/output_pipe.h"
#include "runtime/run/run.h"
#include "runtime/run/trace_create.h"
#include "runtime/store/file_system.h"

enum { LOWEST_DESCRIPTOR = 32, LEAST_ROOM = 4 << 20 };

static struct text path;
static struct stat identity, directory;
static int kept = -1;
static enum file_system file_system;
static bool is_guarded;

static bool is_same(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino;
}

static bool is_ours(int descriptor, struct stat *status)
{
    return descriptor >= 0 && SYSTEM(fstat, descriptor, status) == 0 && is_same(status, &identity);
}

static void close_if_ours(int descriptor)
{
    struct stat status;

    if (is_ours(descriptor, &status))
        SYSTEM(close, descriptor);
}

static bool look_at_directory(struct stat *status)
{
    static struct text name;

    text_set(&name, path.data);
    text_cut(&name, string_file_name(path.data) - path.data);
    text_add(&name, ".");
    return SYSTEM(newfstatat, AT_FDCWD, name.data, status, 0) == 0;
}

// Returns the descriptor to use: a high one if there is room, and otherwise `low` itself.
static int keep_high(int low)
{
    int wanted = trace_file_usual_descriptor();

    kept = wanted >= LOWEST_DESCRIPTOR ? (int)SYSTEM(fcntl, low, F_DUPFD_CLOEXEC, wanted) : -1;
    if (kept < 0)
        return low;
    close_if_ours(low);
    return kept;
}

static bool name_is_ours(void)
{
    struct stat status = {0};

    return SYSTEM(newfstatat, AT_FDCWD, path.data, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           is_same(&status, &identity);
}

// It is tried once: each opening takes a number that another thread may be counting on.
static int borrow(void)
{
    struct stat status;

    if (is_ours(kept, &status))
        return kept;
    kept = -1;
    int error = path_look_at(path.data, &status);
    int descriptor = error != 0                    ? error
                     : is_same(&status, &identity) ? guard_open(path.data)
                                                   : -ESTALE;

    if (descriptor < 0)
        return descriptor;
    if (is_ours(descriptor, &status))
        return keep_high(descriptor);
    // Otherwise another thread has closed it, and the number may be the program's by now.
    if (!name_is_ours())
        SYSTEM(close, descriptor);
    return -ESTALE;
}

static int give_back(int descriptor, long result)
{
    if (descriptor != kept)
        close_if_ours(descriptor);
    return result < 0 ? (int)result : 0;
}

bool file_is_shared(void)
{
    return file_system == FILE_SYSTEM_NETWORK && run.job.rank >= 0;
}

bool file_may_need_blocks(void)
{
    return file_system == FILE_SYSTEM_MAY_SHARE || file_system == FILE_SYSTEM_NEEDS_ROOM;
}

// The file is not opened again for this: that would take a number from the program, time and again.
enum file_risk file_assess(uint64_t size)
{
    struct stat status;

    if (!is_ours(kept, &status))
        return FILE_IS_SAFE;
    bool is_shared = file_system_shares_blocks(kept);

    if ((is_shared || file_system == FILE_SYSTEM_NEEDS_ROOM) &&
        file_system_room(kept) < size + LEAST_ROOM)
        return FILE_LACKS_ROOM;
    return is_shared ? FILE_SHARES_BLOCKS : FILE_IS_SAFE;
}

void file_guard(bool is_wanted)
{
    int descriptor = is_wanted != is_guarded ? borrow() : -1;

    if (descriptor < 0)
        return;
    if (is_guarded)
        guard_lower(descriptor);
    is_guarded = is_wanted && guard_raise(descriptor);
    give_back(descriptor, 0);
}

int file_duplicate(void)
{
    struct stat status;
    int descriptor = kept;

    return is_ours(descriptor, &status)
               ? (int)SYSTEM(fcntl, descriptor, F_DUPFD_CLOEXEC, descriptor)
               : -EACCES;
}

static int adopt(int descriptor)
{
    if (descriptor < 0)
        return descriptor;
    long error = SYSTEM(fstat, descriptor, &identity);

    file_system = file_system_prepare(descriptor);
    is_guarded = false;
    look_at_directory(&directory);
    return give_back(keep_high(descriptor), error);
}

int file_create(void)
{
    return output_pipe.is_chosen ? run_open_output_pipe(&path) : adopt(run_create_file(&path));
}

int file_recreate(void)
{
    file_close();
    int descriptor = trace_create(&path);

    return adopt(descriptor == -EEXIST ? run_create_beside(&path) : descriptor);
}

const char *file_path(void)
{
    return path.data;
}

static int write_zeros(int descriptor, uint64_t offset, size_t size)
{
    static char zeros[16384];
    int error = 0;

    for (size_t done = 0; done < size && error == 0; done += sizeof zeros) {
        size_t left = size - done;

        error = system_write_at(descriptor, zeros, left < sizeof zeros ? left : sizeof zeros,
                                offset + done);
    }
    return error;
}

int file_reserve(uint64_t offset, size_t size)
{
    if (output_pipe.is_chosen)
        return 0;
    if (offset + size > system_limit(RLIMIT_FSIZE))
        return -EFBIG;
    int descriptor = borrow();

    if (descriptor < 0)
        return descriptor;
    uint64_t pending = signals_before_write();
    long result = SYSTEM(fallocate, descriptor, 0, offset, size);

    signals_after_write(pending);
    if (result == -EOPNOTSUPP || result == -ENOSYS || result == -EINTR || result == -EPERM)
        result = write_zeros(descriptor, offset, size);
    // A failure can keep what it got, and the program may want that room itself.
    if (result < 0)
        SYSTEM(ftruncate, descriptor, offset);
    return give_back(descriptor, result);
}

int file_map(uint64_t offset, size_t size, char **address, int sharing)
{
    bool is_unsafe = file_is_shared() || file_system == FILE_SYSTEM_COPY_ON_WRITE;
    int descriptor = output_pipe.is_chosen || is_unsafe ? -ENODEV : borrow();

    if (descriptor < 0)
        return descriptor;
    int rights = PROT_READ | PROT_WRITE;
    long result = *address != NULL ? SYSTEM(mmap, *address, size, rights, sharing | MAP_FIXED,
                                            descriptor, offset)
                                   : memory_map_unlocked(size, rights, sharing, descriptor, offset);

    // The mapping keeps the lock once the descriptor is closed. Usually it is held already.
    trace_file_lock(descriptor);
    if (result >= 0)
        *address = (char *)result;
    return give_back(descriptor, result);
}

int file_show(uint64_t offset)
{
    int descriptor = borrow();

    if (descriptor < 0)
        return descriptor;
    long page = memory_map_unlocked(1, PROT_NONE, MAP_SHARED, descriptor, offset);

    if (page >= 0) // or a forked child would keep the file locked
        SYSTEM(madvise, page, 1, MADV_DONTFORK);
    return give_back(descriptor, page);
}

int file_write(const void *bytes, size_t size, uint64_t offset)
{
    int descriptor = borrow();

    return descriptor < 0 ? descriptor
                          : give_back(descriptor, system_write_at(descriptor, bytes, size, offset));
}

int file_truncate(uint64_t size)
{
    if (size > system_limit(RLIMIT_FSIZE))
        return -EFBIG;
    int descriptor = borrow();

    return descriptor < 0 ? descriptor : give_back(descriptor, SYSTEM(ftruncate, descriptor, size));
}

bool file_was_deleted(void)
{
    struct stat status = {0};

    if (is_ours(kept, &status))
        return status.st_nlink == 0;
    long error = SYSTEM(newfstatat, AT_FDCWD, path.data, &status, AT_SYMLINK_NOFOLLOW);

    // After a chroot the name means nothing, so it counts only in the directory that it was made
    // in.
    return (error == 0 ? !is_same(&status, &identity) : error == -ENOENT) &&
           look_at_directory(&status) && is_same(&status, &directory);
}

void file_discard(void)
{
    if (name_is_ours())
        SYSTEM(unlinkat, AT_FDCWD, path.data, 0);
    file_close();
}

void file_close(void)
{
    close_if_ours(kept);
    kept = -1;
}
