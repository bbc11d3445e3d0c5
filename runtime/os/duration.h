// Lengths of time as users write them: "10us", "1.5s".
#ifndef CPROF_OS_DURATION_H
#define CPROF_OS_DURATION_H

#include <stdbool.h>
#include <stdint.h>

// The units are ns, us, ms, s, m and h. Only 0 may go without one.
bool duration_parse(const char *text, uint64_t *nanoseconds);

#endif
