#include "analyzer/elf/cached_files.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "analyzer/base/memory.h"
#include "cache_layout.h"

struct elf_file *cached_file_open(const struct binary_identity *identity, const char *extension)
{
    struct cache_place place = cache_place(getenv("XDG_CACHE_HOME"), getenv("HOME"));
    if (!place.base)
        return NULL;
    struct cache_key key =
        identity->build_id_size
            ? cache_key_of_build_id(identity->build_id, identity->build_id_size)
            : cache_key_of_file(identity->path, identity->file_size, identity->file_modified_ns);
    char *directory = memory_format("%s%s", place.base, place.rest);
    char *path = memory_format("%s/%s%s", directory, key.text, extension);
    struct stat status;
    struct elf_file *file = stat(directory, &status) == 0 && cache_is_private(&status, geteuid())
                                ? elf_file_open(path, NULL)
                                : NULL;
    if (file) // it is the last to be evicted now
        utimensat(AT_FDCWD, path, NULL, 0);
    free(path);
    free(directory);
    return file;
}

// Its section headers come last.
struct elf_file *own_vdso_open(void)
{
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!image || image->e_ident[EI_CLASS] != ELFCLASS64)
        return NULL;
    size_t size = image->e_shoff + image->e_shnum * sizeof(Elf64_Shdr);
    return elf_file_copy(VDSO_PATH, (struct bytes){(const uint8_t *)image, size});
}
