#include "tools/cache/cache.h"

#include "analyzer/base/memory.h"
#include "cache_layout.h"
#include "runtime/code/binary_cache.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

// Under sudo, HOME may be the other user's, who could not remove what root made there.
static bool may_hold_cache(const char *directory)
{
    struct stat status;

    return stat(directory, &status) == 0 && (status.st_uid == geteuid() || status.st_uid == 0);
}

// Makes each directory of `path` that ends past its first `given` bytes.
static void make_directories(char *path, size_t given)
{
    for (char *slash = path + given; slash; slash = strchr(slash + 1, '/')) {
        char *parent = memory_format("%.*s/", (int)(slash - path), path);
        char *child = memory_format("%.*s", (int)(strchrnul(slash + 1, '/') - path), path);

        if (may_hold_cache(parent))
            mkdir(child, S_IRWXU);
        free(parent);
        free(child);
    }
}

// The caller frees the result, which may be NULL. A missing home is not made.
static char *make_directory(void)
{
    const char *home = getenv("HOME");
    struct cache_place place = cache_place(getenv("XDG_CACHE_HOME"), home);
    char *path = place.base ? memory_format("%s%s", place.base, place.rest) : NULL;
    struct stat status;

    if (path && access(path, F_OK) != 0)
        make_directories(path, place.base == home ? strlen(home) : 0);
    if (path && stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
        (cache_is_private(&status, geteuid()) || chmod(path, S_IRWXU) == 0))
        return path;
    free(path);
    return NULL;
}

// The vDSO has no file, and the next kernel has another. Its section headers come last.
static void keep_vdso(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    if (!image)
        return;

    const Elf64_Phdr *segments = (const Elf64_Phdr *)((const char *)image + image->e_phoff);
    struct build_id id = build_id_find(segments, image->e_phnum, (uintptr_t)image);
    size_t size = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
    int copy =
        id.size != 0 && size <= system_limit(RLIMIT_FSIZE) ? memfd_create("vdso", MFD_CLOEXEC) : -1;

    if (copy < 0)
        return;
    if (write(copy, image, size) == (ssize_t)size)
        binary_cache_keep(copy, VDSO_PATH, id);
    close(copy);
}

void cache_prepare(void)
{
    static bool is_prepared;
    const char *is_off = getenv("CPROF_NO_CACHE"), *size = getenv("CPROF_CACHE_MB");
    uint64_t megabytes = 0;

    if (is_prepared)
        return;
    is_prepared = true;
    unsetenv(CACHE_VARIABLE);

    char *directory = is_off && strcmp(is_off, "1") == 0 ? NULL : make_directory();

    if (!directory)
        return;

    const char *rest = size ? string_parse_number(size, 10, &megabytes) : NULL;

    if (!rest || *rest != '\0' || megabytes == 0 || megabytes > UINT32_MAX) // the runtime warns
        megabytes = CACHE_USUAL_MB;
    setenv(CACHE_VARIABLE, directory, true);
    binary_cache_use(directory, megabytes);
    free(directory);
    keep_vdso();
}

void cache_keep(int descriptor, const char *path, struct build_id id)
{
    cache_prepare();
    binary_cache_keep(descriptor, path, id);
}
