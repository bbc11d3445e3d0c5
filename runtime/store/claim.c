#include "runtime/store/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/os/system.h"
#include "trace_snapshot.h"

#define OLD ".old"

enum { MOST_ATTEMPTS = 16 };

// Returns 0 to go on.
typedef int file_visitor(const struct text *path);

struct run_search {
    const struct text *first;
    uint64_t run_id;
    const char *ending;
    file_visitor *visit;
};

static int look_at(const char *path, struct stat *status)
{
    return (int)SYSTEM(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

// Opening a device can have effects, so look first.
int claim_open_regular(const char *path, int flags)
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

bool claim_read_open_header(int descriptor, struct trace_header *header)
{
    return SYSTEM(pread64, descriptor, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0;
}

bool claim_read_header(const char *path, struct trace_header *header)
{
    int descriptor = claim_open_regular(path, O_RDONLY);

    if (descriptor < 0)
        return false;
    bool found = claim_read_open_header(descriptor, header);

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

int claim_visit_neighbours(const char *file, neighbour_visitor *visit, void *context)
{
    static struct text path;
    static _Alignas(struct dirent64) char entries[8192];
    size_t directory_size = string_file_name(file) - file;
    int result = 0;
    long size = 0;

    text_set(&path, file);
    text_cut(&path, directory_size);
    int directory = system_open(path.size != 0 ? path.data : ".", O_RDONLY | O_DIRECTORY, 0);

    if (directory < 0)
        return directory;
    while (result == 0 && (size = SYSTEM(getdents64, directory, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size && result == 0;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);

            at += entry->d_reclen;
            text_cut(&path, directory_size);
            text_add(&path, entry->d_name);
            result = path.overflowed ? 0 : visit(&path, context);
        }
    }
    SYSTEM(close, directory);
    return size < 0 ? (int)size : result;
}

// What follows `prefix` and a number such as "12" or "12-2"; or `text`, if it does not start so.
static const char *skip_numbered(const char *text, const char *prefix)
{
    const char *rest = string_after(text, prefix);

    while (rest != NULL && (*rest == '-' || (*rest >= '0' && *rest <= '9')))
        rest++;
    return rest != NULL ? rest : text;
}

static int visit_if_of_run(const struct text *path, void *context)
{
    static struct text infix;
    static struct trace_header header;
    const struct run_search *search = context;
    const char *rest = string_after(path->data, search->first->data);

    if (rest == NULL)
        return 0;
    text_cut(&infix, 0);
    claim_add_run_suffix(&infix, search->run_id);
    const char *after_pid = skip_numbered(rest, infix.data);
    const char *ending = skip_numbered(after_pid, TRACE_SNAPSHOT_SUFFIX);

    if (ending == rest || !string_equals(ending, search->ending))
        return 0;
    // The names of the first file's snapshots do not say which run they are of.
    if (after_pid == rest &&
        !(claim_read_header(path->data, &header) && header.run_id == search->run_id))
        return 0;
    return search->visit(path);
}

// Visits the files named FIRST[.RUN.PID[-N]][.snapshot-N]ENDING, but for FIRST itself.
static int visit_run(const struct text *first, uint64_t run_id, const char *ending,
                     file_visitor *visit)
{
    return claim_visit_neighbours(first->data, visit_if_of_run,
                                  &(struct run_search){first, run_id, ending, visit});
}

bool claim_is_written(int descriptor)
{
    return !try_lock(descriptor, F_OFD_GETLK);
}

bool claim_is_abandoned(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK};

    return SYSTEM(fcntl, descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

static int fail_if_written(const struct text *path)
{
    int descriptor = claim_open_regular(path->data, O_RDONLY);

    if (descriptor < 0)
        return 0;
    bool written = claim_is_written(descriptor);

    SYSTEM(close, descriptor);
    return written ? -EBUSY : 0;
}

static const struct text *old_name(const struct text *path)
{
    static struct text old;

    text_set(&old, path->data);
    text_add(&old, OLD);
    return &old;
}

int claim_move_to_old(const struct text *path)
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
    bool is_trace = descriptor >= 0 && claim_read_open_header(descriptor, &present);

    if (is_trace && visit_run(path, present.run_id, "", fail_if_written) == -EBUSY)
        return -EBUSY;
    bool has_older = claim_read_header(old_name(path)->data, &older);
    int error = claim_move_to_old(path);

    if (error != 0)
        return error;
    if (has_older && !(is_trace && older.run_id == present.run_id))
        visit_run(path, older.run_id, OLD, remove_file);
    if (is_trace)
        visit_run(path, present.run_id, "", claim_move_to_old);
    return 0;
}

// Returns 0 when it is worth trying to create the file again.
static int clear_away(const struct text *path, trace_judge *is_spared)
{
    static struct trace_header header;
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

    int descriptor = claim_open_regular(path->data, O_RDWR);

    if (descriptor == -ENOENT)
        return 0;
    if (descriptor < 0)
        return fail_if_written(path) != 0 ? -EBUSY : retire(path, -1);
    if (!try_lock(descriptor, F_OFD_SETLK) ||
        (is_spared != NULL && claim_read_open_header(descriptor, &header) && is_spared(&header)))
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

int claim_replacing(const struct text *path, int mode, trace_judge *is_spared)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int result = claim_new(path, mode);

        if (result != -EEXIST || (result = clear_away(path, is_spared)) != 0)
            return result;
    }
    return -EBUSY;
}

int claim_descriptor_named(const char *path)
{
    const char *digits = string_after(path, "/dev/fd/");
    uint64_t number;

    if (string_equals(path, "/dev/stdout") || string_equals(path, "-"))
        return 1;
    if (string_equals(path, "/dev/stderr"))
        return 2;
    digits = digits != NULL ? digits : string_after(path, "/proc/self/fd/");
    digits = digits != NULL ? string_parse_number(digits, 10, &number) : NULL;
    return digits != NULL && *digits == '\0' && number <= INT32_MAX ? (int)number : -1;
}

// Another user's could be there to catch the trace, which gives away the address space's layout.
bool claim_is_fifo(const char *path)
{
    struct stat status = {0};

    return look_at(path, &status) == 0 && S_ISFIFO(status.st_mode) &&
           (status.st_uid == 0 || status.st_uid == SYSTEM(geteuid, 0));
}
