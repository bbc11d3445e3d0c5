#include "runtime/store/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/os/system.h"

#define OLD ".old"

enum { MOST_ATTEMPTS = 16 };

// Returns 0 to go on.
typedef int file_visitor(const struct text *path);

static int look_at(const char *path, struct stat *status)
{
    return (int)SYSTEM(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

// Opening a device can have effects, so look first.
static int open_regular(const char *path, int flags)
{
    struct stat status = {0};
    int error = look_at(path, &status);

    if (error == 0 && !S_ISREG(status.st_mode))
        return -ENODEV;
    return error != 0 ? error : system_open(path, flags | O_NOFOLLOW, 0);
}

// A file system without locks counts as success: better a trace than none.
static bool try_lock(int descriptor, int command)
{
    struct flock lock = {.l_type = F_WRLCK};
    long error = SYSTEM(fcntl, descriptor, command, &lock);

    if (command == F_OFD_GETLK)
        return error != 0 || lock.l_type == F_UNLCK;
    return error != -EAGAIN && error != -EACCES;
}

static bool is_still_at(int descriptor, const char *path)
{
    struct stat opened = {0}, named = {0};

    if (SYSTEM(fstat, descriptor, &opened) != 0)
        return true;
    int error = look_at(path, &named);

    if (error != 0)
        return error != -ENOENT;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static bool read_header(int descriptor, struct trace_header *header)
{
    return SYSTEM(pread64, descriptor, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0;
}

bool claim_read_header(const char *path, struct trace_header *header)
{
    int descriptor = open_regular(path, O_RDONLY);

    if (descriptor < 0)
        return false;
    bool found = read_header(descriptor, header);

    SYSTEM(close, descriptor);
    return found;
}

int claim_new(const struct text *path, int mode)
{
    if (path->overflowed)
        return -ENAMETOOLONG;
    int descriptor = system_open(path->data, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, mode);

    // Until it is locked, another program may take it for a leftover and remove it.
    if (descriptor < 0 ||
        (try_lock(descriptor, F_OFD_SETLK) && is_still_at(descriptor, path->data)))
        return descriptor;
    SYSTEM(close, descriptor);
    return -EEXIST;
}

void claim_add_run_suffix(struct text *path, uint64_t run_id)
{
    text_add(path, ".");
    text_add_hex(path, run_id, 16);
    text_add(path, ".");
}

// Visits the files named FIRST.RUN.PID[-N]ENDING.
static int visit_run(const struct text *first, uint64_t run_id, const char *ending,
                     file_visitor *visit)
{
    static struct text prefix, path;
    static _Alignas(struct dirent64) char entries[8192];
    size_t directory_size = string_file_name(first->data) - first->data;
    int result = 0;
    long size;

    text_set(&prefix, first->data + directory_size);
    claim_add_run_suffix(&prefix, run_id);
    text_set(&path, first->data);
    text_cut(&path, directory_size);
    int directory = system_open(path.size != 0 ? path.data : ".", O_RDONLY | O_DIRECTORY, 0);

    if (directory < 0)
        return 0;
    while (result == 0 && (size = SYSTEM(getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size && result == 0;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *rest = string_after(entry->d_name, prefix.data);

            at += entry->d_reclen;
            while (rest != NULL && (*rest == '-' || (*rest >= '0' && *rest <= '9')))
                rest++;
            if (rest == NULL || !string_equals(rest, ending))
                continue;
            text_cut(&path, directory_size);
            text_add(&path, entry->d_name);
            result = visit(&path);
        }
    }
    SYSTEM(close, directory);
    return result;
}

static int fail_if_written(const struct text *path)
{
    int descriptor = open_regular(path->data, O_RDONLY);

    if (descriptor < 0)
        return 0;
    bool idle = try_lock(descriptor, F_OFD_GETLK);

    SYSTEM(close, descriptor);
    return idle ? 0 : -EBUSY;
}

static const struct text *old_name(const struct text *path)
{
    static struct text old;

    text_set(&old, path->data);
    text_add(&old, OLD);
    return &old;
}

static int move_to_old(const struct text *path)
{
    const struct text *old = old_name(path);

    return old->overflowed ? -ENAMETOOLONG
                           : (int)SYSTEM(renameat, AT_FDCWD, path->data, AT_FDCWD, old->data);
}

static int remove_file(const struct text *path)
{
    return (int)SYSTEM(unlinkat, AT_FDCWD, path->data, 0);
}

// `descriptor` is open on `path` and locked, or negative if what is there cannot be opened.
static int retire(const struct text *path, int descriptor)
{
    static struct trace_header present, older;
    bool is_trace = descriptor >= 0 && read_header(descriptor, &present);

    if (is_trace && visit_run(path, present.run_id, "", fail_if_written) != 0)
        return -EBUSY;
    bool has_older = claim_read_header(old_name(path)->data, &older);
    int error = move_to_old(path);

    if (error != 0)
        return error;
    if (has_older && !(is_trace && older.run_id == present.run_id))
        visit_run(path, older.run_id, OLD, remove_file);
    if (is_trace)
        visit_run(path, present.run_id, "", move_to_old);
    return 0;
}

// Returns 0 when it is worth trying to create the file again.
static int clear_away(const struct text *path)
{
    struct stat status = {0};
    int error = look_at(path->data, &status);

    if (error != 0)
        return error == -ENOENT ? 0 : error;
    if (S_ISDIR(status.st_mode))
        return -EISDIR;
    // /dev/stdout and its kin are links that belong to the system.
    if (S_ISLNK(status.st_mode) && !string_after(path->data, "/dev/std") &&
        !string_after(path->data, "/dev/fd/") && !string_after(path->data, "/proc/"))
        return retire(path, -1);
    if (!S_ISREG(status.st_mode))
        return -ENODEV;

    int descriptor = open_regular(path->data, O_RDWR);

    if (descriptor == -ENOENT)
        return 0;
    if (descriptor < 0)
        return fail_if_written(path) != 0 ? -EBUSY : retire(path, -1);
    if (!try_lock(descriptor, F_OFD_SETLK))
        error = -EBUSY;
    else if (!is_still_at(descriptor, path->data))
        error = 0;
    else if (SYSTEM(fstat, descriptor, &status) == 0 && status.st_size == 0)
        error = remove_file(path);
    else
        error = retire(path, descriptor);
    SYSTEM(close, descriptor);
    return error;
}

int claim_replacing(const struct text *path, int mode)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int result = claim_new(path, mode);

        if (result != -EEXIST || (result = clear_away(path)) != 0)
            return result;
    }
    return -EBUSY;
}
