// An entry is a copy, never a link: `cp new app` overwrites a file in place. It is written under a
// name of its own, which its writer locks, and renamed once it is whole. Its modification time is
// that of its last use.
#include "runtime/code/binary_cache.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/statfs.h>

#include "cache_layout.h"
#include "runtime/code/cache_eviction.h"
#include "runtime/code/elf_probe.h"
#include "runtime/os/system.h"
#include "runtime/run/trace_create.h"

// The trace and the program need the disk more.
enum { SHARE_OF_FREE_SPACE = 4 };

struct original {
    int descriptor;
    struct stat status;
    struct build_id id;
};

static struct text directory;
static uint64_t limit;

void binary_cache_use(const char *path, uint64_t megabytes)
{
    text_set(&directory, path);
    limit = megabytes << 20;
}

bool binary_cache_is_used(void)
{
    return directory.size != 0 && !directory.overflowed;
}

static uint64_t modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * UINT64_C(1000000000) + status->st_mtim.tv_nsec;
}

static bool is_in_system_directory(const char *path)
{
    const char *rest = string_after(path, "/usr") ?: path;

    for (const char *const *name =
             (const char *const[]){"/bin/", "/sbin/", "/lib/", "/lib64/", "/libexec/", NULL};
         *name != NULL; name++) {
        if (string_after(rest, *name) != NULL)
            return true;
    }
    return false;
}

// No rebuild replaces a package's file. It is stripped, or was built long before it was installed.
static bool is_of_package(const char *path, const struct stat *status, bool has_symbols)
{
    enum { DAY = 24 * 60 * 60 };

    return is_in_system_directory(path) && status->st_nlink != 0 &&
           (!has_symbols || status->st_ctim.tv_sec - status->st_mtim.tv_sec > DAY);
}

// Stripping keeps the build id, so the larger of two files is the one to have.
static bool refresh(const char *entry, const struct original *original)
{
    static struct stat status;
    int descriptor = path_open_regular(entry, O_RDONLY);

    if (descriptor < 0)
        return false;
    bool is_good = SYSTEM(fstat, descriptor, &status) == 0 &&
                   status.st_size >= original->status.st_size &&
                   elf_probe_is_build(descriptor, original->id);

    if (is_good)
        SYSTEM(utimensat, descriptor, NULL, NULL, 0);
    SYSTEM(close, descriptor);
    return is_good;
}

// Two builds must fit, or one would push out the other that it is to be compared with.
static bool has_room_for(uint64_t size)
{
    static struct statfs disk;

    return size <= limit / 2 && size <= system_limit(RLIMIT_FSIZE) &&
           SYSTEM(statfs, directory.data, &disk) == 0 &&
           size <= disk.f_bavail * (uint64_t)disk.f_bsize / SHARE_OF_FREE_SPACE;
}

// The first call shares the blocks where the file system can, but does not cross to another.
static bool copy_bytes(int copy, const struct original *original)
{
    off_t done = 0, size = original->status.st_size;

    while (done < size &&
           (SYSTEM(copy_file_range, original->descriptor, &done, copy, NULL, size - done, 0) > 0 ||
            SYSTEM(sendfile, copy, original->descriptor, &done, size - done) > 0))
        continue;
    return done == size;
}

static bool is_unchanged(const struct original *original)
{
    static struct stat now;

    return SYSTEM(fstat, original->descriptor, &now) == 0 &&
           now.st_size == original->status.st_size &&
           modified_ns(&now) == modified_ns(&original->status);
}

// The file gets its size first, so that others who make room count it.
static bool fill(int copy, const struct original *original)
{
    uint64_t pending = signals_before_write();
    bool is_whole = SYSTEM(ftruncate, copy, original->status.st_size) == 0 &&
                    cache_evict(directory.data, limit) && copy_bytes(copy, original);

    signals_after_write(pending);
    return is_whole && is_unchanged(original) && elf_probe_is_build(copy, original->id);
}

// If another process holds the lock, it is making the same copy.
static void add(const struct text *entry, const struct original *original)
{
    static struct text unfinished;

    text_set(&unfinished, entry->data);
    text_add(&unfinished, CACHE_UNFINISHED);
    int copy = unfinished.overflowed
                   ? -1
                   : system_open(unfinished.data, O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);

    if (copy < 0)
        return;
    if (trace_file_lock(copy) && trace_file_is_still_at(copy, unfinished.data) &&
        (refresh(entry->data, original) || !fill(copy, original) ||
         SYSTEM(renameat, AT_FDCWD, unfinished.data, AT_FDCWD, entry->data) != 0))
        SYSTEM(unlinkat, AT_FDCWD, unfinished.data, 0);
    SYSTEM(close, copy);
}

// The program may have become another user since the directory was chosen.
static void keep(const struct original *original, const char *key, const char *extension)
{
    static struct text entry;
    static struct stat status;

    if (SYSTEM(newfstatat, AT_FDCWD, directory.data, &status, 0) != 0 ||
        !cache_is_private(&status, (uid_t)SYSTEM(geteuid, 0)))
        return;
    text_set(&entry, directory.data);
    text_add(&entry, "/");
    text_add(&entry, key);
    text_add(&entry, extension);
    if (!entry.overflowed && !refresh(entry.data, original) &&
        has_room_for(original->status.st_size))
        add(&entry, original);
}

static bool examine(struct original *original, int descriptor, struct build_id id)
{
    original->descriptor = descriptor;
    original->id = id;
    return SYSTEM(fstat, descriptor, &original->status) == 0 && S_ISREG(original->status.st_mode) &&
           elf_probe_is_build(descriptor, id);
}

// `folder` is relative to the binary.
static bool keep_debug_file(const char *binary, const char *folder, const char *name,
                            struct build_id id, const char *key)
{
    static struct text path;
    static struct original original;

    text_set(&path, binary);
    text_cut(&path, string_file_name(binary) - binary);
    text_add(&path, folder);
    text_add(&path, name);
    int descriptor = string_equals(path.data, binary) ? -1 : path_open_regular(path.data, O_RDONLY);

    if (descriptor < 0)
        return false;
    bool is_found = examine(&original, descriptor, id);

    if (is_found)
        keep(&original, key, CACHE_DEBUG_FILE);
    SYSTEM(close, descriptor);
    return is_found;
}

bool binary_cache_keep(int descriptor, const char *path, struct build_id id)
{
    static struct original original;
    static struct cache_key key;

    if (!binary_cache_is_used() || !examine(&original, descriptor, id))
        return false;
    const struct elf_contents *contents = elf_probe_contents(descriptor);

    if (is_of_package(path, &original.status, contents->has_symbols))
        return true;
    key = id.size != 0
              ? cache_key_of_build_id(id.bytes, id.size)
              : cache_key_of_file(path, original.status.st_size, modified_ns(&original.status));
    keep(&original, key.text, CACHE_BINARY);
    if (contents->debug_link[0] != '\0' &&
        !keep_debug_file(path, "", contents->debug_link, id, key.text))
        keep_debug_file(path, ".debug/", contents->debug_link, id, key.text);
    return true;
}
