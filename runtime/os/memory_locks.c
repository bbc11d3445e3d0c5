#include "runtime/os/memory_locks.h"
#include "runtime/os/maps.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"

struct survey {
    uintptr_t trace;
    uint64_t trace_inode; // or 0
    uint64_t programs_size;
    int lock_flags;
};

static bool visit_mappings(file_line_visitor *visit, struct survey *survey)
{
    return system_each_line("/proc/thread-self/maps", visit, survey);
}

static void find_trace(const char *line, void *context)
{
    struct survey *survey = context;
    struct maps_line mapping = memory_parse_maps_line(line);

    if (survey->trace >= mapping.start && survey->trace < mapping.end)
        survey->trace_inode = mapping.inode;
}

static bool is_runtimes(const struct survey *survey, const struct maps_line *mapping)
{
    if (string_after(mapping->rights, "-w-p") != NULL) // see memory.h
        return true;
    return string_after(mapping->rights, "rw-s") != NULL &&
           (mapping->inode == survey->trace_inode ||
            string_equals(mapping->name, "anon_inode:[perf_event]"));
}

static void measure(const char *line, void *context)
{
    struct survey *survey = context;
    struct maps_line mapping = memory_parse_maps_line(line);

    survey->programs_size += is_runtimes(survey, &mapping) ? 0 : mapping.end - mapping.start;
}

// Like mlockall, it ignores the pages that cannot be brought in.
static void lock_programs(const char *line, void *context)
{
    struct survey *survey = context;
    struct maps_line mapping = memory_parse_maps_line(line);

    if (!is_runtimes(survey, &mapping))
        SYSTEM(mlock2, mapping.start, mapping.end - mapping.start, survey->lock_flags);
}

static void unlock_runtimes(const char *line, void *context)
{
    struct survey *survey = context;
    struct maps_line mapping = memory_parse_maps_line(line);

    if (is_runtimes(survey, &mapping))
        SYSTEM(munlock, mapping.start, mapping.end - mapping.start);
}

static long lock_all(int flags)
{
    return arch_syscall(SYS_mlockall, flags, 0, 0, 0, 0, 0);
}

// The kernel refuses MCL_CURRENT if the whole address space is over the limit.
static long lock_one_by_one(struct survey *survey, int flags)
{
    struct rlimit limit = {0};

    SYSTEM(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    if (!visit_mappings(measure, survey) || survey->programs_size > limit.rlim_cur ||
        SYSTEM(mlock2, 0, 0, survey->lock_flags) != 0)
        return -ENOMEM;
    SYSTEM(munlockall, 0);
    visit_mappings(lock_programs, survey);
    return flags & MCL_FUTURE ? lock_all(flags & ~MCL_CURRENT) : 0;
}

long memory_lock_all(int flags, const void *trace)
{
    struct survey survey = {.trace = (uintptr_t)trace,
                            .lock_flags = flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0};

    if (flags & MCL_FUTURE)
        memory_expect_locking();
    long result = lock_all(flags);

    if (!(flags & MCL_CURRENT) || (result != 0 && result != -ENOMEM) ||
        !visit_mappings(find_trace, &survey))
        return result;
    if (result == -ENOMEM)
        return lock_one_by_one(&survey, flags);
    visit_mappings(unlock_runtimes, &survey);
    return 0;
}
