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

long usage_thread_blocks(void)
{
    struct rusage counts = {0};

    return SYSTEM(getrusage, RUSAGE_THREAD, &counts) == 0 ? counts.ru_nvcsw : -1;
}
