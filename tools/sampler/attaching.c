#include "tools/sampler/attaching.h"

#include "analyzer/base/memory.h"
#include "runtime/os/clock.h"
#include "runtime/os/identity.h"

#include <dirent.h>
#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

// A thread that starts after its parent was added inherits the events. One that starts before is
// found by the next listing. Only a process that starts threads without a pause needs them all.
enum { MOST_LISTINGS = 4 };

enum { SPARE_DESCRIPTORS = 64 }; // for binaries and the trace

struct ids {
    ARRAY(uint32_t) all;
};

static uint32_t first_tid;

// Frees `path`.
static struct ids list_ids(char *path)
{
    DIR *directory = opendir(path);
    struct ids ids = {0};

    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        uint32_t id = (uint32_t)strtoul(entry->d_name, NULL, 10);

        if (id != 0)
            array_append(&ids.all, id);
    }
    if (directory)
        closedir(directory);
    free(path);
    return ids;
}

static struct ids list_threads(uint32_t pid)
{
    return list_ids(memory_format("/proc/%u/task", pid));
}

// With `pid` first, and without this process.
static struct ids list_family(uint32_t pid)
{
    struct ids all = list_ids(memory_copy_string("/proc")), parents = {0}, family = {0};

    array_each(other, &all.all)
        array_append(&parents.all, identity_parent(*other));
    array_append(&family.all, pid);
    for (size_t member = 0; member < family.all.count; member++) {
        for (size_t index = 0; index < all.all.count; index++) {
            uint32_t child = all.all.items[index];

            if (parents.all.items[index] != family.all.items[member] || child == pid ||
                child == (uint32_t)getpid())
                continue;
            parents.all.items[index] = 0;
            array_append(&family.all, child);
        }
    }
    array_free(&all.all);
    array_free(&parents.all);
    return family;
}

// Asked before an earlier trace is moved aside.
static bool has_enough_descriptors(const struct sampler *sampler, uint32_t pid)
{
    struct ids family = list_family(pid);
    struct rlimit limit = {0};
    size_t needed = SPARE_DESCRIPTORS;

    array_each(member, &family.all) {
        struct ids threads = list_threads(*member);

        needed += threads.all.count * sampler->history.rings.all.count;
        array_free(&threads.all);
    }
    array_free(&family.all);
    return getrlimit(RLIMIT_NOFILE, &limit) != 0 || needed <= limit.rlim_cur;
}

int attaching_begin(struct sampler *sampler, uint32_t pid, uint64_t hz, struct event_list events)
{
    struct ids threads = list_threads(pid);
    int error = -ESRCH;

    for (size_t index = 0; error == -ESRCH && index < threads.all.count; index++)
        error = sampler_open(sampler, pid, first_tid = threads.all.items[index], hz, events);
    array_free(&threads.all);
    return error == 0 && !has_enough_descriptors(sampler, pid) ? -EMFILE : error;
}

uint32_t attaching_first_thread(void)
{
    return first_tid;
}

struct progress {
    struct sampler *sampler;
    struct map tried; // by tid
    size_t added, refused;
};

static int add_thread(struct progress *progress, uint32_t pid, uint32_t tid)
{
    struct sampler *sampler = progress->sampler;
    int error = tid == first_tid ? 0 : rings_add(&sampler->history.rings, tid);
    uint64_t now = clock_read_ns(CLOCK_MONOTONIC);

    if (error == 0 && !tasks_find(&sampler->history.tasks, tid))
        history_add_running(&sampler->history, pid, tid, now);
    progress->added += error == 0;
    if (error == -EACCES || error == -EPERM)
        progress->refused += pid == tid;
    return error == -ESRCH || error == -EACCES || error == -EPERM ? 0 : error;
}

static int add_process(struct progress *progress, uint32_t pid)
{
    struct ids threads = list_threads(pid);
    int error = 0;

    for (size_t index = 0; error == 0 && index < threads.all.count; index++) {
        uint32_t *is_tried = map_slot(&progress->tried, threads.all.items[index], 0);

        if (*is_tried != MAP_ABSENT)
            continue;
        *is_tried = true;
        error = add_thread(progress, pid, threads.all.items[index]);
        // The rings are filling already.
        history_read(&progress->sampler->history, clock_read_ns(CLOCK_MONOTONIC));
    }
    array_free(&threads.all);
    return error;
}

int attaching_finish(struct sampler *sampler, size_t *refused)
{
    struct progress progress = {sampler, .added = 1};
    uint32_t pid = sampler->history.traces.first_pid;
    int error = 0;

    history_add_running(&sampler->history, pid, first_tid, clock_read_ns(CLOCK_MONOTONIC));
    for (int listing = 0; error == 0 && progress.added != 0 && listing < MOST_LISTINGS; listing++) {
        progress.added = 0;
        error = add_process(&progress, pid);

        struct ids family = list_family(pid);

        for (size_t index = 1; error == 0 && index < family.all.count; index++)
            error = add_process(&progress, family.all.items[index]);
        array_free(&family.all);
    }
    map_free(&progress.tried);
    *refused = progress.refused;
    return error;
}
