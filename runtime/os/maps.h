// Parses /proc/PID/maps.
#ifndef CPROF_OS_MAPS_H
#define CPROF_OS_MAPS_H

#include <stdint.h>

// The strings point into the line, and run on to its end.
struct maps_line {
    uint64_t start, end, offset, inode;
    const char *rights, *name;
};

struct maps_line memory_parse_maps_line(const char *line);

#endif
