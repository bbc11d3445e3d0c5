#include "analyzer/base/system_paths.h"

#include "analyzer/base/memory.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static const char *const system_directories[] = {
    "/usr/include",
    "/usr/local/include",
    "/usr/*-linux-*/include",
    "/usr/lib*/gcc",
    "/usr/lib/gcc-cross",
    "/usr/local/lib*/gcc",
    "/usr/lib*/clang",
    "/usr/lib/llvm-*",
    "/usr/lib*/*/include",
    "/usr/lib*/*/*/include", // MPI's
    "/opt/rh/*/root/usr/include",
};

// Here a star also matches a slash.
static const char *const toolchain_files[] = {
    "*/include/c++/*",
    "*/lib*/gcc/*/include*/*",
    "*/lib*/clang/*/include/*",
    "*/sysroot/usr/include/*",
    "/rustc/*",
    "/usr/src/rustc-*",
    "/usr/lib/go*/src/*",
    "/usr/local/go/src/*",
};

size_t size_of_system_directory(const char *path)
{
    char *directory = memory_copy_string(path);
    size_t size = 0;

    for (char *slash; (slash = strrchr(directory, '/'));) {
        *slash = '\0';
        for (size_t index = 0; index < COUNT_OF(system_directories); index++) {
            if (fnmatch(system_directories[index], directory, FNM_PATHNAME) == 0)
                size = slash - directory;
        }
    }
    free(directory);
    return size;
}

bool is_system_header(const char *path)
{
    for (size_t index = 0; path && index < COUNT_OF(toolchain_files); index++) {
        if (fnmatch(toolchain_files[index], path, 0) == 0)
            return true;
    }
    return path && size_of_system_directory(path) > 0;
}
