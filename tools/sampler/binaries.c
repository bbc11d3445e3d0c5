#include "tools/sampler/binaries.h"

#include "analyzer/base/memory.h"
#include "runtime/run/trace_create.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define VDSO "[vdso]"
#define LARGEST_ADDRESS (UINT64_C(1) << 47)

static struct binary *in_use;

static uint64_t page_start(uint64_t address)
{
    return address - address % getauxval(AT_PAGESZ);
}

// The name may be another file's by now. Devices are not compared, as overlayfs and btrfs have two
// numbers for one; overlayfs may also use an inode number's high bits.
static bool is_mapped_file(int descriptor, const struct perf_mapping *mapping)
{
    struct stat status;

    return fstat(descriptor, &status) == 0 && (uint32_t)status.st_ino == (uint32_t)mapping->inode;
}

int open_as_seen_by(uint32_t pid, const struct perf_mapping *mapping, file_opener *open_file)
{
    char *paths[] = {memory_copy_string(mapping->name),
                     memory_format("/proc/%u/root%s", pid, mapping->name)};
    int descriptor = -ENOENT;

    for (size_t index = 0; index < COUNT_OF(paths); index++) {
        int reader = descriptor < 0 ? path_open_regular(paths[index], O_RDONLY) : -1;

        if (reader >= 0 && is_mapped_file(reader, mapping))
            descriptor = open_file ? open_file(paths[index]) : dup(reader);
        if (reader >= 0)
            close(reader);
        free(paths[index]);
    }
    return descriptor;
}

const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t size)
{
    uintptr_t at = address + binary->bias;

    return at >= binary->low && at <= binary->high && size <= binary->high - at
               ? (const uint8_t *)at
               : NULL;
}

// Finds what it spans, and returns the end of the part that comes from the file; or 0.
static uint64_t measure(struct binary *binary)
{
    uint64_t filled = 0;

    binary->start = UINT64_MAX;
    array_each(header, &binary->headers) {
        if (header->p_type != PT_LOAD)
            continue;
        if (header->p_vaddr > LARGEST_ADDRESS || header->p_memsz > LARGEST_ADDRESS ||
            header->p_filesz > header->p_memsz || header->p_vaddr < binary->end)
            return 0;
        binary->start = binary->start < header->p_vaddr ? binary->start : header->p_vaddr;
        binary->end = header->p_vaddr + header->p_memsz;
        filled = header->p_vaddr + header->p_filesz;
    }
    return filled;
}

static void find_tables(struct binary *binary)
{
    array_each(header, &binary->headers) {
        const uint8_t *bytes = binary_bytes(binary, header->p_vaddr, header->p_filesz);

        if (header->p_type == PT_GNU_EH_FRAME)
            binary->frame_tables = bytes;
        if (header->p_type == PT_NOTE && (!bytes || header->p_vaddr % 4 != 0))
            header->p_type = PT_NULL;
    }
    binary->build_id = build_id_find(binary->headers.items, binary->headers.count, binary->bias);
}

static bool load_file(struct binary *binary, int descriptor)
{
    Elf64_Ehdr file;

    if (pread(descriptor, &file, sizeof file, 0) != sizeof file ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
        file.e_machine != ARCH_MACHINE)
        return false;
    ssize_t size = file.e_phnum * (ssize_t)sizeof(Elf64_Phdr);

    binary->entry = file.e_entry;
    array_reserve(&binary->headers, file.e_phnum);
    if (pread(descriptor, binary->headers.items, size, (off_t)file.e_phoff) == size)
        binary->headers.count = file.e_phnum;

    uint64_t filled = measure(binary), first = page_start(binary->start);
    void *room = filled == 0 ? MAP_FAILED
                             : mmap(NULL, filled - first, PROT_READ,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (room == MAP_FAILED)
        return false;
    binary->low = (uintptr_t)room;
    binary->bias = binary->low - first;
    binary->high = binary->bias + filled;
    array_each(header, &binary->headers) {
        uint64_t start = page_start(header->p_vaddr), skipped = header->p_vaddr - start;

        if (header->p_type == PT_LOAD && header->p_filesz != 0 &&
            mmap((void *)(binary->bias + start), skipped + header->p_filesz, PROT_READ,
                 MAP_PRIVATE | MAP_FIXED, descriptor,
                 (off_t)(header->p_offset - skipped)) == MAP_FAILED)
            return false;
    }
    return true;
}

// Every process has the same one.
static bool load_vdso(struct binary *binary)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

    for (size_t index = 0; file && index < file->e_phnum; index++)
        array_append(&binary->headers,
                     ((const Elf64_Phdr *)((const char *)file + file->e_phoff))[index]);

    uint64_t filled = measure(binary);

    binary->low = (uintptr_t)file;
    binary->bias = binary->low - binary->start;
    binary->high = binary->bias + filled;
    return filled != 0;
}

static bool is_same(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino &&
           left->st_size == right->st_size && left->st_mtim.tv_sec == right->st_mtim.tv_sec &&
           left->st_mtim.tv_nsec == right->st_mtim.tv_nsec;
}

// `descriptor` is -1 for the vDSO.
static struct binary *find_or_load(const char *path, int descriptor)
{
    struct stat status = {0};
    struct binary *binary = in_use;

    if (descriptor >= 0)
        fstat(descriptor, &status);
    while (binary && !(is_same(&binary->status, &status) && strcmp(binary->path, path) == 0))
        binary = binary->next;
    if (binary) {
        binary->users++;
        return binary;
    }
    binary = memory_allocate(1, sizeof *binary);
    *binary = (struct binary){
        .path = memory_copy_string(path), .status = status, .users = 1, .next = in_use};
    in_use = binary;
    if (descriptor >= 0 ? load_file(binary, descriptor) : load_vdso(binary)) {
        find_tables(binary);
        return binary;
    }
    binary_release(binary);
    return NULL;
}

struct binary *binary_open(uint32_t pid, const struct perf_mapping *mapping)
{
    if (strcmp(mapping->name, VDSO) == 0)
        return find_or_load(VDSO, -1);

    int descriptor = mapping->inode != 0 ? open_as_seen_by(pid, mapping, NULL) : -1;
    struct binary *binary = descriptor >= 0 ? find_or_load(mapping->name, descriptor) : NULL;

    if (descriptor >= 0)
        close(descriptor);
    return binary;
}

void binary_release(struct binary *binary)
{
    struct binary **link = &in_use;

    if (--binary->users != 0)
        return;
    while (*link != binary)
        link = &(*link)->next;
    *link = binary->next;
    if (binary->status.st_ino != 0 && binary->low != 0)
        munmap((void *)binary->low, binary->high - binary->low);
    array_free(&binary->headers);
    free(binary->path);
    free(binary);
}

bool binary_find_bias(const struct binary *binary, const struct perf_mapping *mapping,
                      uintptr_t *load_bias)
{
    array_each(header, &binary->headers) {
        if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
            mapping->offset + mapping->size > header->p_offset &&
            mapping->offset < header->p_offset + header->p_filesz) {
            *load_bias = mapping->start - mapping->offset - (header->p_vaddr - header->p_offset);
            return true;
        }
    }
    return false;
}
