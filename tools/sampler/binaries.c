#include "tools/sampler/binaries.h"

#include "analyzer/base/memory.h"
#include "runtime/os/clock.h"
#include "tools/sampler/mapped_files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define VDSO "[vdso]"
#define DELETED " (deleted)"
#define LARGEST_ADDRESS (UINT64_C(1) << 47)

static struct binary *in_use;

static uint64_t page_start(uint64_t address)
{
    return address - address % getauxval(AT_PAGESZ);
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

    struct build_id id = build_id_find(binary->headers.items, binary->headers.count, binary->bias);

    binary->build_id =
        (struct build_id){memcpy(memory_allocate(id.size + 1, 1), id.bytes, id.size), id.size};
}

struct sections {
    Elf64_Shdr frames, go_functions, text;
};

static struct sections find_sections(int descriptor, const Elf64_Ehdr *file)
{
    Elf64_Shdr *all = memory_allocate(file->e_shnum + 1, sizeof *all);
    ssize_t size = file->e_shnum * (ssize_t)sizeof *all;
    bool are_read = file->e_shstrndx < file->e_shnum &&
                    pread(descriptor, all, size, (off_t)file->e_shoff) == size;
    struct sections found = {0};

    for (size_t index = 0; are_read && index < file->e_shnum; index++) {
        char name[32] = "";

        if (!(all[index].sh_flags & SHF_ALLOC) ||
            pread(descriptor, name, sizeof name - 1,
                  (off_t)(all[file->e_shstrndx].sh_offset + all[index].sh_name)) < 0)
            continue;
        if (strcmp(name, ".eh_frame") == 0)
            found.frames = all[index];
        else if (strcmp(name, ".text") == 0)
            found.text = all[index];
        else if (strstr(name, ".gopclntab"))
            found.go_functions = all[index];
    }
    free(all);
    return found;
}

static bool has_frame_index(const struct binary *binary)
{
    array_each(header, &binary->headers) {
        if (header->p_type == PT_GNU_EH_FRAME)
            return true;
    }
    return false;
}

// An index that is built here lies in the last `room` bytes, where the walker may read.
static void use_sections(struct binary *binary, const struct sections *sections, size_t room)
{
    const uint8_t *frames =
        binary_bytes(binary, sections->frames.sh_addr, sections->frames.sh_size);
    const Elf64_Shdr *go = &sections->go_functions;
    uint8_t *tables = (uint8_t *)(binary->high - room);

    binary->go = (struct go_table){binary_bytes(binary, go->sh_addr, go->sh_size), go->sh_size,
                                   sections->text.sh_addr};
    binary->go.size = binary->go.bytes ? binary->go.size : 0;
    if (frames && room != 0 && mprotect(tables, room, PROT_READ | PROT_WRITE) == 0 &&
        frame_tables_build(frames, sections->frames.sh_size, tables, room) <= room)
        binary->frame_tables = tables;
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

    struct sections sections = find_sections(descriptor, &file);
    uint64_t filled = measure(binary), first = page_start(binary->start);
    uint64_t index_room = has_frame_index(binary) ? 0 : sections.frames.sh_size % LARGEST_ADDRESS;

    if (filled != 0 && index_room != 0)
        filled = page_start(filled + getauxval(AT_PAGESZ)) + index_room;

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
    use_sections(binary, &sections, index_room);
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

static uint64_t key_of(const char *path, const struct stat *status)
{
    uint64_t words[] = {status->st_dev, status->st_ino, status->st_size, status->st_mtim.tv_sec,
                        status->st_mtim.tv_nsec};
    uint64_t key = trace_hash(TRACE_HASH_SEED, words, sizeof words);

    for (const char *at = path; *at; at++)
        key = trace_hash_word(key, (unsigned char)*at);
    return key;
}

static bool is_runtime(const char *path)
{
    const char *name = strrchr(path, '/');

    return name && fnmatch("/libcprof*.so*", name, 0) == 0;
}

// `descriptor` is -1 for the vDSO.
static struct binary *find_or_load(const char *path, int descriptor)
{
    struct stat status = {0};
    struct binary *binary = in_use;

    if (descriptor >= 0)
        fstat(descriptor, &status);

    uint64_t key = key_of(path, &status);

    while (binary && binary->key != key)
        binary = binary->next;
    if (binary) {
        binary->users++;
        return binary;
    }
    binary = memory_allocate(1, sizeof *binary);
    *binary = (struct binary){.path = memory_copy_string(path),
                              .status = status,
                              .key = key,
                              .is_runtime = is_runtime(path),
                              .descriptor = -1,
                              .users = 1,
                              .next = in_use};
    in_use = binary;
    if (descriptor >= 0 ? load_file(binary, descriptor) : load_vdso(binary)) {
        find_tables(binary);
        return binary;
    }
    binary_release(binary);
    return NULL;
}

// `cp` keeps a file's inode, and a new file may get the number of one that was removed. Removing a
// name counts as a change of the inode too.
static bool has_changed_since(int descriptor, uint64_t time)
{
    struct stat status;

    if (time == 0 || fstat(descriptor, &status) != 0)
        return false;

    struct timespec changed = status.st_nlink != 0 ? status.st_ctim : status.st_mtim;
    uint64_t age = clock_read_ns(CLOCK_REALTIME) - changed.tv_sec * UINT64_C(1000000000) -
                   (uint64_t)changed.tv_nsec;

    return age < clock_read_ns(CLOCK_MONOTONIC) - time;
}

struct binary *binary_open(uint32_t tid, const struct perf_mapping *mapping, uintptr_t header)
{
    if (strcmp(mapping->name, VDSO) == 0)
        return find_or_load(VDSO, -1);
    if (mapping->inode == 0)
        return NULL;

    int descriptor = open_as_seen_by(tid, mapping, NULL);

    if (descriptor < 0)
        descriptor = open_nameless(tid, mapping);
    if (descriptor >= 0 && has_changed_since(descriptor, mapping->time)) {
        close(descriptor);
        descriptor = -1;
    }

    bool is_whole = descriptor >= 0;

    if (!is_whole && header != 0)
        descriptor = copy_from_memory(tid, header);
    if (descriptor < 0)
        return NULL;

    char *path = memory_copy_string(mapping->name), *deleted = strstr(path, DELETED);

    if (deleted && strcmp(deleted, DELETED) == 0)
        *deleted = '\0';

    struct binary *binary = find_or_load(path, descriptor);

    if (binary && is_whole && binary->descriptor < 0)
        binary->descriptor = descriptor;
    else
        close(descriptor);
    free(path);
    return binary;
}

struct binary *binary_describe(const struct binary *binary)
{
    struct binary *copy = memory_allocate(1, sizeof *copy);
    struct build_id id = binary->build_id;

    id.bytes = id.size != 0 ? memcpy(memory_allocate(1, id.size), id.bytes, id.size) : NULL;
    *copy = (struct binary){.path = memory_copy_string(binary->path),
                            .status = binary->status,
                            .key = binary->key,
                            .build_id = id,
                            .start = binary->start,
                            .end = binary->end,
                            .descriptor = -1};
    return copy;
}

void binary_release(struct binary *binary)
{
    struct binary **link = &in_use;

    if (--binary->users != 0)
        return;
    while (*link && *link != binary)
        link = &(*link)->next;
    if (*link)
        *link = binary->next;
    if (binary->status.st_ino != 0 && binary->low != 0)
        munmap((void *)binary->low, binary->high - binary->low);
    if (binary->descriptor >= 0)
        close(binary->descriptor);
    array_free(&binary->headers);
    free((char *)binary->build_id.bytes);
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
