#include "runtime/code/cache_eviction.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cache_layout.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"

// Each new entry costs a look at all the others, so their number is bounded too.
enum { MOST_ENTRIES = 2000, BATCH = 32 };

struct entry {
    uint64_t used_ns, size;
    char name[sizeof(struct cache_key) + sizeof CACHE_DEBUG_FILE CACHE_UNFINISHED];
};

static struct {
    uint64_t size, count;
    struct entry oldest[BATCH]; // as many as `count`, in order of use
} survey;

static bool is_entry(const char *name)
{
    const char *rest = name;

    while ((*rest >= '0' && *rest <= '9') || (*rest >= 'a' && *rest <= 'f'))
        rest++;
    if (rest == name || (size_t)(rest - name) >= sizeof(struct cache_key))
        return false;
    rest = string_after(rest, CACHE_BINARY) ?: string_after(rest, CACHE_DEBUG_FILE);
    return rest != NULL && (*rest == '\0' || string_equals(rest, CACHE_UNFINISHED));
}

static void add_to_survey(int directory, const char *name)
{
    static struct stat status;

    if (!is_entry(name) || SYSTEM(newfstatat, directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    uint64_t used_ns = status.st_mtim.tv_sec * UINT64_C(1000000000) + status.st_mtim.tv_nsec;
    size_t at = survey.count < BATCH ? survey.count : BATCH;

    survey.count++;
    survey.size += status.st_size;
    for (; at > 0 && survey.oldest[at - 1].used_ns > used_ns; at--) {
        if (at < BATCH)
            survey.oldest[at] = survey.oldest[at - 1];
    }
    if (at < BATCH) {
        survey.oldest[at].used_ns = used_ns;
        survey.oldest[at].size = status.st_size;
        memcpy(survey.oldest[at].name, name, strlen(name) + 1);
    }
}

static bool take_survey(int directory)
{
    static _Alignas(struct dirent64) char listing[4096];
    long size = SYSTEM(lseek, directory, 0, SEEK_SET);

    survey.size = survey.count = 0;
    while (size >= 0 && (size = SYSTEM(getdents64, directory, listing, sizeof listing)) > 0) {
        for (const char *at = listing; at < listing + size;) {
            const struct dirent64 *file = (const struct dirent64 *)at;

            add_to_survey(directory, file->d_name);
            at += file->d_reclen;
        }
    }
    return size == 0;
}

static bool fits(uint64_t limit)
{
    return survey.size <= limit && survey.count <= MOST_ENTRIES;
}

// Another process may have removed an entry first.
static bool remove_oldest(int directory, uint64_t limit)
{
    for (size_t i = 0; i < BATCH && !fits(limit); i++) {
        long error = SYSTEM(unlinkat, directory, survey.oldest[i].name, 0);

        if (error != 0 && error != -ENOENT)
            return false;
        survey.size -= survey.oldest[i].size;
        survey.count--;
    }
    return true;
}

bool cache_evict(const char *path, uint64_t limit)
{
    int directory = system_open(path, O_RDONLY | O_DIRECTORY, 0);
    bool is_done = false;

    if (directory < 0)
        return false;
    while (!is_done && take_survey(directory) && remove_oldest(directory, limit))
        is_done = fits(limit);
    SYSTEM(close, directory);
    return is_done;
}
