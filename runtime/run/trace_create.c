#include "runtime/run/trace_create.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"
#include "trace_sampling.h"

// The kernel sizes a process's table by its highest descriptor, so higher would cost memory.
enum { HIGHEST_DESCRIPTOR = 1023, DESCRIPTOR_MARGIN = 8 };

int trace_file_usual_descriptor(void)
{
    uint64_t limit = system_limit(RLIMIT_NOFILE);

    return (limit > HIGHEST_DESCRIPTOR ? HIGHEST_DESCRIPTOR : (int)limit) - DESCRIPTOR_MARGIN;
}

int path_look_at(const char *path, struct stat *status)
{
    return (int)SYSTEM(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

// Opening a device can have effects, so look first.
int path_open_regular(const char *path, int flags)
{
    struct stat status = {0};
    int error = path_look_at(path, &status);

    if (error == 0 && !S_ISREG(status.st_mode))
        return -ENODEV;
    return error != 0 ? error : system_open(path, flags | O_NOFOLLOW, 0);
}

bool trace_file_lock(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = TRACE_SAMPLER_LOCK};
    long error = SYSTEM(fcntl, descriptor, F_OFD_SETLK, &lock);

    return error != -EAGAIN && error != -EACCES;
}

bool trace_file_is_still_at(int descriptor, const char *path)
{
    struct stat opened = {0}, named = {0};

    if (SYSTEM(fstat, descriptor, &opened) != 0)
        return true;
    int error = path_look_at(path, &named);

    if (error != 0)
        return error != -ENOENT;
    return opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool trace_file_read_open_header(int descriptor, struct trace_header *header)
{
    return SYSTEM(pread64, descriptor, header, sizeof *header, 0) == sizeof *header &&
           memcmp(header->magic, TRACE_MAGIC, sizeof header->magic) == 0;
}

bool trace_file_read_header(const char *path, struct trace_header *header)
{
    int descriptor = path_open_regular(path, O_RDONLY);

    if (descriptor < 0)
        return false;
    bool found = trace_file_read_open_header(descriptor, header);

    SYSTEM(close, descriptor);
    return found;
}

struct trace_outcome trace_file_read_outcome(int descriptor)
{
    struct trace_outcome outcome;

    if (SYSTEM(pread64, descriptor, &outcome, sizeof outcome, TRACE_OUTCOME_OFFSET) !=
            sizeof outcome ||
        !trace_outcome_is_sound(&outcome))
        return (struct trace_outcome){0};
    return outcome;
}

bool trace_file_run_is_empty(int descriptor, const struct trace_header *header)
{
    struct trace_outcome outcome = trace_file_read_outcome(descriptor);
    struct trace_thread thread = {0};
    uint64_t sampled_ns = 0;

    if (outcome.segment.size == 0 || outcome.forked != 0 || outcome.executed != 0)
        return false;
    for (uint64_t offset = header->header_size; offset < header->length;
         offset += thread.segment.size) {
        if (SYSTEM(pread64, descriptor, &thread, sizeof thread, offset) <
                (long)sizeof thread.segment ||
            thread.segment.size == 0)
            return false;
        if (thread.segment.type == TRACE_SEGMENT_THREAD &&
            (!(thread.flags & TRACE_THREAD_OF_SAMPLER) ||
             (sampled_ns += thread.cpu_ns) >= TRACE_LAUNCHER_CPU_NS))
            return false;
    }
    return true;
}

int trace_create(const struct text *path)
{
    if (path->overflowed)
        return -ENAMETOOLONG;
    int descriptor =
        system_open(path->data, O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, TRACE_FILE_MODE);

    // Until it is locked, another program may move it aside.
    if (descriptor < 0 ||
        (trace_file_lock(descriptor) && trace_file_is_still_at(descriptor, path->data)))
        return descriptor;
    SYSTEM(close, descriptor);
    return -EEXIST;
}

struct run_infix run_infix(uint64_t run_id)
{
    struct run_infix infix = {".0000000000000000."};

    for (char *digit = infix.text + 16; run_id != 0; run_id /= 16)
        *digit-- = "0123456789abcdef"[run_id % 16];
    return infix;
}

int path_visit_neighbours(const char *file, neighbour_visitor *visit, void *context)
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

bool trace_file_is_written(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = TRACE_SAMPLER_LOCK};

    return SYSTEM(fcntl, descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool trace_file_has_sampler(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = TRACE_SAMPLER_LOCK, .l_len = 1};

    return SYSTEM(fcntl, descriptor, F_OFD_GETLK, &lock) == 0 && trace_lock_is_samplers(&lock);
}

// Its process may have no runtime, or have executed another program.
static bool is_sampled_alive(int descriptor)
{
    struct trace_header header;

    return trace_file_has_sampler(descriptor) && trace_file_read_open_header(descriptor, &header) &&
           header.pid != SYSTEM(getpid, 0) &&
           identity_start_time(header.pid) == header.kernel_start_time;
}

bool trace_file_is_abandoned(int descriptor)
{
    struct flock lock = {.l_type = F_WRLCK, .l_len = TRACE_SAMPLER_LOCK};

    return SYSTEM(fcntl, descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK;
}

struct lock_search {
    uint64_t inode;
    bool found;
};

// A line of /proc/locks has " DEVICE:INODE ".
static void match_lock(const char *line, void *context)
{
    struct lock_search *search = context;

    for (uint64_t number; *line != '\0'; line++) {
        const char *rest = *line == ':' ? string_parse_number(line + 1, 10, &number) : NULL;

        search->found |= rest != NULL && *rest == ' ' && number == search->inode;
    }
}

// For a file that cannot be opened, such as another user's.
static bool is_in_list_of_locks(uint64_t inode)
{
    struct lock_search search = {inode, false};

    system_each_line("/proc/locks", match_lock, &search);
    return search.found;
}

bool trace_file_name_is_written(const char *path)
{
    struct stat status = {0};
    int descriptor = path_open_regular(path, O_RDONLY);

    if (descriptor < 0)
        return descriptor == -EACCES && path_look_at(path, &status) == 0 &&
               is_in_list_of_locks(status.st_ino);
    bool written = trace_file_is_written(descriptor) || is_sampled_alive(descriptor);

    SYSTEM(close, descriptor);
    return written;
}

int path_descriptor(const char *path)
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
bool path_is_fifo(const char *path)
{
    struct stat status = {0};

    return path_look_at(path, &status) == 0 && S_ISFIFO(status.st_mode) &&
           (status.st_uid == 0 || status.st_uid == SYSTEM(geteuid, 0));
}
