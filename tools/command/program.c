#include "tools/command/program.h"

#include "analyzer/base/memory.h"
#include "runtime/run/trace_create.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The caller frees the result, which may be NULL.
static char *find_program(const char *name)
{
    const char *rest = getenv("PATH");
    char *found = NULL;

    if (strchr(name, '/'))
        return realpath(name, NULL);
    while (rest && !found) {
        int size = (int)strcspn(rest, ":");
        char *path = memory_format("%.*s%s%s", size, rest, size ? "/" : "", name);

        found = access(path, X_OK) == 0 ? realpath(path, NULL) : NULL;
        free(path);
        rest = rest[size] ? rest + size + 1 : NULL;
    }
    return found;
}

bool program_exists(const char *name)
{
    char *path = find_program(name);
    bool exists = path != NULL;

    free(path);
    return exists;
}

static bool is_same_file(const char *path, const struct stat *file)
{
    struct stat status;

    return path && stat(path, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

bool program_uses(char *const *words, const char *path)
{
    struct stat file;

    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;

    char *program = find_program(words[0]);
    bool is_used = is_same_file(program, &file);

    free(program);
    while (*++words)
        is_used |= is_same_file(*words, &file);
    return is_used;
}

bool program_is_static(const char *name)
{
    char *path = find_program(name);
    int descriptor = path ? path_open_regular(path, O_RDONLY) : -1;
    Elf64_Ehdr header;
    Elf64_Phdr segment;

    free(path);
    if (descriptor < 0)
        return false;

    bool is_static = pread(descriptor, &header, sizeof header, 0) == sizeof header &&
                     memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                     header.e_ident[EI_CLASS] == ELFCLASS64;

    for (size_t index = 0; is_static && index < header.e_phnum; index++)
        is_static = pread(descriptor, &segment, sizeof segment,
                          (off_t)(header.e_phoff + index * sizeof segment)) == sizeof segment &&
                    segment.p_type != PT_INTERP;
    close(descriptor);
    return is_static;
}
