#include "analyzer/base/system_paths.h"

#include "analyzer/base/memory.h"

#include <fnmatch.h>
#include <string.h>

// One that may lie in another comes after it.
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

// fnmatch converts both strings to wide characters, and most paths fail before a pattern's star.
static bool matches(const char *pattern, const char *path, int flags)
{
    return strncmp(pattern, path, strcspn(pattern, "*")) == 0 && fnmatch(pattern, path, flags) == 0;
}

// The size of as many parts of `path` as `directory` has.
static size_t size_of_parts(const char *path, const char *directory)
{
    const char *end = path;

    for (; (directory = strchr(directory, '/')); directory++)
        end = strchrnul(end + 1, '/');
    return end - path;
}

size_t size_of_system_directory(const char *path)
{
    for (size_t index = 0; index < COUNT_OF(system_directories); index++) {
        if (matches(system_directories[index], path, FNM_PATHNAME | FNM_LEADING_DIR))
            return size_of_parts(path, system_directories[index]);
    }
    return 0;
}

bool is_system_header(const char *path)
{
    bool is_system = path && size_of_system_directory(path) > 0;

    for (size_t index = 0; path && !is_system && index < COUNT_OF(toolchain_files); index++)
        is_system = matches(toolchain_files[index], path, 0);
    return is_system;
}
