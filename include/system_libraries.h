// The libraries that every C or C++ program runs on. To `--heap` and `--locks` they are no part of
// a program that has hooks: they are not its host, and what they allocate is its own.
#ifndef CPROF_SYSTEM_LIBRARIES_H
#define CPROF_SYSTEM_LIBRARIES_H

#include <stdbool.h>
#include <stddef.h>

// `path` may have a directory.
static inline bool is_system_library(const char *path)
{
    static const char *const names[] = {"libc",    "ld",       "libpthread", "libdl",   "libm",
                                        "librt",   "libgcc_s", "libstdc++",  "libc++",  "libc++abi",
                                        "libgomp", "libomp",   "libasan",    "libtsan", "liblsan"};
    const char *file = path;

    for (; *path != '\0'; path++)
        file = *path == '/' ? path + 1 : file;
    for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
        const char *name = names[index], *rest = file;

        while (*name != '\0' && *name == *rest)
            name++, rest++;
        // As in libc.so.6, libc-2.17.so and ld-linux-x86-64.so.2.
        if (*name == '\0' && ((rest[0] == '.' && rest[1] == 's' && rest[2] == 'o') ||
                              (rest[0] == '-' && (rest[1] == '2' || file[1] == 'd'))))
            return true;
    }
    return false;
}

#endif
