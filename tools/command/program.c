#include "tools/command/program.h"

#include "analyzer/base/memory.h"
#include "runtime/run/run.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

// The type and the owner of the note that holds a Go build id.
#define GO_NOTE "\4\0\0\0Go\0"

struct image {
    const char *bytes;
    size_t size;
};

static bool has_text(struct image image, const char *text)
{
    return memmem(image.bytes, image.size, text, strlen(text)) != NULL;
}

static struct image part_of(struct image file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset
               ? (struct image){file.bytes + offset, size}
               : (struct image){"", 0};
}

// A dynamic program names the hooks or their library in its first segment. A static one has the
// runtime's own strings.
static enum program_kind kind_of_elf(struct image file)
{
    const Elf64_Ehdr *header = (const void *)file.bytes;
    struct image headers = part_of(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    struct image loader = {0}, first = {0};
    bool has_runtime = false, is_go = false;
    Elf64_Phdr segment;

    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return PROGRAM_IS_FOREIGN;
    for (size_t at = 0; at < headers.size; at += sizeof segment) {
        memcpy(&segment, headers.bytes + at, sizeof segment);

        struct image contents = part_of(file, segment.p_offset, segment.p_filesz);

        if (segment.p_type == PT_INTERP)
            loader = contents;
        if (segment.p_type == PT_NOTE)
            is_go |= memmem(contents.bytes, contents.size, GO_NOTE, sizeof GO_NOTE) != NULL;
        if (segment.p_type == PT_LOAD && !first.bytes)
            first = contents;
        if (segment.p_type == PT_LOAD && !loader.bytes && !(segment.p_flags & PF_W))
            has_runtime |= has_text(contents, RUN_VARIABLE "=");
    }
    if (!loader.bytes)
        return PROGRAM_IS_STATIC | (has_runtime ? PROGRAM_HAS_HOOKS : 0);
    if (!has_text(loader, "/ld-linux"))
        return PROGRAM_IS_FOREIGN;
    return first.bytes && (has_text(first, "libcprof.so") || has_text(first, "__cyg_profile_func_"))
               ? PROGRAM_HAS_HOOKS
           : is_go ? PROGRAM_IS_GO
                   : 0;
}

static bool changes_identity(const struct stat *file)
{
    return geteuid() != 0 && ((file->st_mode & S_ISUID && file->st_uid != geteuid()) ||
                              (file->st_mode & S_ISGID && file->st_gid != getegid()));
}

static enum program_kind kind_of_file(const char *path, bool may_be_script)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status = {0};
    char start[256] = "";
    enum program_kind kind = 0;

    if (descriptor < 0)
        return errno == EACCES ? PROGRAM_IS_PROTECTED : 0;
    if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
        pread(descriptor, start, sizeof start - 1, 0) > 0) {
        struct image file = {mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0),
                             status.st_size};

        if (file.bytes != MAP_FAILED && file.size >= sizeof(Elf64_Ehdr) &&
            memcmp(start, ELFMAG, SELFMAG) == 0)
            kind = kind_of_elf(file) | (changes_identity(&status) ? PROGRAM_IS_PROTECTED : 0);
        if (file.bytes != MAP_FAILED)
            munmap((void *)file.bytes, file.size);
    }
    close(descriptor);

    const char *interpreter = strncmp(start, "#!", 2) == 0 ? strtok(start + 2, " \t\n") : NULL;

    return interpreter && may_be_script ? kind_of_file(interpreter, false) : kind;
}

enum program_kind program_kind_of(const char *name)
{
    char *path = find_program(name);
    enum program_kind kind =
        path && access(path, X_OK) == 0 ? PROGRAM_IS_FOUND | kind_of_file(path, true) : 0;

    free(path);
    return kind;
}
