// Tells the system's source files from the user's own, by their paths alone.
#ifndef CPROF_BASE_SYSTEM_PATHS_H
#define CPROF_BASE_SYSTEM_PATHS_H

#include <stdbool.h>
#include <stddef.h>

// How much of `path` is one of this system's header directories, such as /usr/include; or 0.
size_t size_of_system_directory(const char *path);

// Whether the file is in such a directory, or belongs to a compiler's own library wherever that is
// installed. False for NULL. It takes microseconds, so ask once for each file.
bool is_system_header(const char *path);

#endif
