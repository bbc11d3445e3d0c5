#include "runtime/process/last_copies.h"

#include "runtime/code/modules.h"
#include "runtime/hot/hot.h"
#include "runtime/os/clock.h"
#include "runtime/os/maps.h"
#include "runtime/os/system.h"
#include "runtime/settings/settings.h"

// A process that has run for less has hardly a sample, and a script may start thousands.
#define LEAST_CPU_NS UINT64_C(2000000)

// It is not known which libraries were sampled. One that is older than this is hardly being worked
// on, and is left to the sampler.
#define LONGEST_AGE_NS (24 * 3600 * UINT64_C(1000000000))

// A forked child leaves it to its parent: another thread may have held a lock at the fork.
static long loaded_in_pid;

void last_copies_prepare(void)
{
    if (settings.sampler_offer.pid != 0 && settings.cache.directory.size != 0)
        loaded_in_pid = SYSTEM(getpid, 0);
}

static void keep_if_new(const char *line, void *now)
{
    struct maps_line mapping = memory_parse_maps_line(line);
    struct module *module =
        mapping.inode != 0 && string_after(mapping.rights, "r-x") ? module_at(mapping.start) : NULL;

    if (module != NULL && !module->executable &&
        string_after(string_file_name(module_path(module)), "libcprof") == NULL &&
        module->segment->file_modified_ns + LONGEST_AGE_NS > *(uint64_t *)now)
        module_keep(module);
}

void last_copies_make(void)
{
    if (loaded_in_pid == 0 || SYSTEM(getpid, 0) != loaded_in_pid ||
        clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) < LEAST_CPU_NS)
        return;
    uint64_t now = clock_read_ns(CLOCK_REALTIME);

    lock_acquire(&epoch.start_lock);
    if (!epoch_has_begun())
        modules_prepare(settings.cache.directory.data, settings.cache.mb);
    system_each_line("/proc/self/maps", keep_if_new, &now);
    lock_release(&epoch.start_lock);
}
