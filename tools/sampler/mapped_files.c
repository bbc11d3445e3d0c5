#include "tools/sampler/mapped_files.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "runtime/run/trace_create.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_HEADERS = 64, LARGEST_COPY = 1 << 30 };

// The name may be another file's by now. Devices are not compared, as overlayfs and btrfs have two
// numbers for one; overlayfs may also use an inode number's high bits.
static bool is_mapped_file(const struct stat *status, const struct perf_mapping *mapping)
{
    return S_ISREG(status->st_mode) && (uint32_t)status->st_ino == (uint32_t)mapping->inode;
}

int open_as_seen_by(uint32_t tid, const struct perf_mapping *mapping, file_opener *open_file)
{
    char *paths[] = {memory_copy_string(mapping->name),
                     memory_format("/proc/%u/root%s", tid, mapping->name)};
    int descriptor = -ENOENT;
    struct stat status;

    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        int reader = descriptor < 0 ? path_open_regular(paths[index], O_RDONLY) : -1;

        if (reader >= 0 && fstat(reader, &status) == 0 && is_mapped_file(&status, mapping))
            descriptor = open_file ? open_file(paths[index]) : dup(reader);
        if (reader >= 0)
            close(reader);
        free(paths[index]);
    }
    return descriptor;
}

// Frees `link`. Opening a pipe or a device could have effects, so this looks first.
static int open_link(char *link, const struct perf_mapping *mapping)
{
    struct stat status;
    int descriptor = stat(link, &status) == 0 && is_mapped_file(&status, mapping)
                         ? open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                         : -ENOENT;

    free(link);
    return descriptor;
}

int open_nameless(uint32_t tid, const struct perf_mapping *mapping)
{
    int descriptor = open_link(memory_format("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
                                             mapping->start, mapping->start + mapping->size),
                               mapping);

    if (descriptor < 0)
        descriptor = open_link(memory_format("/proc/%u/exe", tid), mapping);

    char *path = memory_format("/proc/%u/fd", tid);
    DIR *open_files = descriptor < 0 ? opendir(path) : NULL;

    for (struct dirent *entry; open_files && descriptor < 0 && (entry = readdir(open_files));)
        descriptor = open_link(memory_format("%s/%s", path, entry->d_name), mapping);
    if (open_files)
        closedir(open_files);
    free(path);
    return descriptor;
}

static bool read_from(uint32_t tid, uintptr_t address, void *bytes, size_t size)
{
    return process_vm_readv((pid_t)tid, &(struct iovec){bytes, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static bool copy_segment(int copy, uint32_t tid, uintptr_t address, const Elf64_Phdr *segment)
{
    char *bytes = memory_allocate(1, segment->p_filesz + 1);
    bool is_copied =
        (segment->p_flags & PF_W || read_from(tid, address, bytes, segment->p_filesz)) &&
        pwrite(copy, bytes, segment->p_filesz, (off_t)segment->p_offset) >= 0;

    free(bytes);
    return is_copied;
}

int copy_from_memory(uint32_t tid, uintptr_t start)
{
    Elf64_Ehdr file;
    Elf64_Phdr headers[MOST_HEADERS];
    const Elf64_Phdr *first = NULL;

    if (!read_from(tid, start, &file, sizeof file) || file.e_phnum > MOST_HEADERS ||
        !read_from(tid, start + file.e_phoff, headers, file.e_phnum * sizeof *headers))
        return -EFAULT;

    int copy = memfd_create("binary", MFD_CLOEXEC);

    for (const Elf64_Phdr *header = headers; copy >= 0 && header < headers + file.e_phnum;
         header++) {
        if (header->p_type != PT_LOAD)
            continue;
        first = first ? first : header;
        if (header->p_filesz > LARGEST_COPY ||
            !copy_segment(copy, tid, start + header->p_vaddr - first->p_vaddr, header)) {
            close(copy);
            return -EFAULT;
        }
    }
    return copy;
}
