#include "runtime/os/usage.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"

// The second of the file's numbers.
static uint64_t resident_pages(void)
{
    char text[64];
    uint64_t pages;
    const char *rest = system_read_text("/proc/self/statm", text, sizeof text) > 0
                           ? string_parse_number(text, 10, &pages)
                           : NULL;

    return rest != NULL && *rest == ' ' && string_parse_number(rest + 1, 10, &pages) ? pages : 0;
}

struct usage usage_read(void)
{
    struct rusage counts = {0};

    SYSTEM(getrusage, RUSAGE_SELF, &counts);
    return (struct usage){(int64_t)clock_read_ns(CLOCK_PROCESS_CPUTIME_ID),
                          counts.ru_minflt + counts.ru_majflt,
                          (int64_t)(resident_pages() * getauxval(AT_PAGESZ))};
}

static uint64_t cpu_ns_of(const struct rusage *counts)
{
    return ((counts->ru_utime.tv_sec + counts->ru_stime.tv_sec) * UINT64_C(1000000) +
            counts->ru_utime.tv_usec + counts->ru_stime.tv_usec) *
           1000;
}

uint64_t usage_children_cpu_ns(void)
{
    struct rusage counts = {0};

    SYSTEM(getrusage, RUSAGE_CHILDREN, &counts);
    return cpu_ns_of(&counts);
}

struct thread_usage usage_read_thread(void)
{
    struct rusage counts = {0};

    if (SYSTEM(getrusage, RUSAGE_THREAD, &counts) != 0)
        return (struct thread_usage){.blocks = -1};
    return (struct thread_usage){counts.ru_nvcsw, counts.ru_nvcsw + counts.ru_nivcsw,
                                 cpu_ns_of(&counts)};
}

struct ticked_times usage_thread_ticked(void)
{
    enum { ALL_TICKS_CLOCK = -4, USER_TICKS_CLOCK = -3 }; // as the kernel encodes them
    uint64_t all = clock_read_ns(ALL_TICKS_CLOCK), user = clock_read_ns(USER_TICKS_CLOCK);

    return (struct ticked_times){user, user < all ? all - user : 0};
}

uint64_t usage_thread_cpu_ns(void)
{
    uint64_t exact = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);

    return exact != 0 ? exact : usage_read_thread().cpu_ns;
}
