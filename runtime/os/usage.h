// What the whole process has used so far. Signals must be blocked.
#ifndef CPROF_OS_USAGE_H
#define CPROF_OS_USAGE_H

#include <stdint.h>

struct usage {
    int64_t cpu_ns, page_faults;
    int64_t resident_bytes; // 0 if it cannot be read
};

struct usage usage_read(void);

// How often the calling thread has given up its processor by blocking, or -1 if unknown.
long usage_thread_blocks(void);

#endif
