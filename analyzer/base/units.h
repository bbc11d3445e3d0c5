// Numbers and file names as people read them.
#ifndef CPROF_BASE_UNITS_H
#define CPROF_BASE_UNITS_H

#include <stdint.h>

// Returned by value, so that `readable_count(n).text` can be an argument.
struct readable {
    char text[32];
};

// Three significant digits: "512 ns", "1.50 ms", "12.0 s".
struct readable readable_duration(int64_t nanoseconds);

// In seconds, to the nanosecond: "1.000250000".
struct readable readable_moment(int64_t ns);

// Three significant digits: "512 B", "1.50 KiB".
struct readable readable_bytes(int64_t bytes);

// "1,234,567".
struct readable readable_count(int64_t count);

// "12.5%"; "0.0%" of nothing.
struct readable readable_share(int64_t part, int64_t whole);

// `one` or `many`, to follow `count`.
const char *plural(int64_t count, const char *one, const char *many);

// What follows the last slash.
const char *file_name_of(const char *path);

#endif
