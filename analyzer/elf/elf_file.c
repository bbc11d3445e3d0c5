#include "analyzer/elf/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "analyzer/base/names.h"

enum {
    COMPRESSED_WITH_ZSTD = 2, // ELFCOMPRESS_ZSTD, which older headers lack
    // Deflate's limit. A section that claims more is damaged, and must not cost the memory.
    COMPRESSION_RATIO_LIMIT = 1032,
};

static const char not_elf[] = "not an ELF executable or library";

// Opening a FIFO or a device can block or have effects, so the type is checked first as well.
// Files under /proc pass for regular ones, but have no size.
static int open_regular(const char *path, struct stat *status, struct elf_failure *failure)
{
    int descriptor = -1;
    if (stat(path, status) != 0 ||
        (S_ISREG(status->st_mode) && status->st_size > 0 &&
         ((descriptor = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)) < 0 ||
          fstat(descriptor, status) != 0)))
        *failure = (struct elf_failure){errno == ENOENT || errno == ENOTDIR, strerror(errno)};
    else if (!S_ISREG(status->st_mode))
        *failure = (struct elf_failure){.reason = "not a regular file"};
    else if (status->st_size == 0)
        *failure = (struct elf_failure){.reason = not_elf};
    else
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static Elf *map_elf(int descriptor)
{
    elf_version(EV_CURRENT);
    // Private, because decompressing a section rewrites its header.
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (elf && elf_kind(elf) == ELF_K_ELF && elf_cntl(elf, ELF_C_FDREAD) == 0)
        return elf;
    elf_end(elf);
    return NULL;
}

static void find_build_id(struct elf_file *file, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t next = 0, name, description;
    while (notes && !file->build_id.size &&
           (next = gelf_getnote(notes, next, &note, &name, &description)) > 0) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            file->build_id = (struct bytes){bytes + description, note.n_descsz};
    }
}

static void scan_sections(struct elf_file *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_NOTE)
            find_build_id(file, elf_getdata(section, NULL));
        if (header.sh_flags & SHF_EXECINSTR)
            range_map_add(&file->code, header.sh_addr, header.sh_addr + header.sh_size, 0);
    }
    range_map_finish(&file->code, FIRST_ADDED_WINS);
}

// A binary can do without section headers, and still has its build id in a segment.
static void scan_segments(struct elf_file *file)
{
    GElf_Phdr header;
    for (int i = 0; !file->build_id.size && gelf_getphdr(file->elf, i, &header); i++)
        if (header.p_type == PT_NOTE)
            find_build_id(file,
                          elf_getdata_rawchunk(file->elf, (int64_t)header.p_offset, header.p_filesz,
                                               header.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
}

// Takes over `elf`, which may be NULL.
static struct elf_file *wrap(Elf *elf, const char *path)
{
    GElf_Ehdr header;
    if (!elf || !gelf_getehdr(elf, &header)) {
        elf_end(elf);
        return NULL;
    }
    struct elf_file *file = memory_allocate(1, sizeof *file);
    file->elf = elf;
    file->path = memory_copy_string(path);
    file->big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
    scan_sections(file);
    scan_segments(file);
    return file;
}

struct elf_file *elf_file_copy(const char *name, struct bytes bytes)
{
    char *copy = memcpy(memory_allocate(bytes.size, 1), bytes.data, bytes.size);
    elf_version(EV_CURRENT);
    struct elf_file *file = wrap(elf_memory(copy, bytes.size), name);
    if (file)
        array_append(&file->buffers, copy);
    else
        free(copy);
    return file;
}

struct elf_file *elf_file_open(const char *path, struct elf_failure *failure)
{
    struct elf_failure ignored;
    failure = failure ? failure : &ignored;
    struct stat status;
    int descriptor = open_regular(path, &status, failure);
    if (descriptor < 0)
        return NULL;
    struct elf_file *file = wrap(map_elf(descriptor), path);
    close(descriptor);
    if (!file) {
        *failure = (struct elf_failure){.reason = not_elf};
        return NULL;
    }
    file->size = (uint64_t)status.st_size;
    file->modified_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    file->device = status.st_dev;
    file->inode = status.st_ino;
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    array_each(buffer, &file->buffers) {
        free(*buffer);
    }
    array_free(&file->buffers);
    range_map_free(&file->code);
    free(file->path);
    free(file);
}

Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = NULL;
    if (elf_getshdrstrndx(file->elf, &names) == 0)
        name = elf_strptr(file->elf, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name)
{
    // The last of a name: in a .dwo file, gcc writes a section for each type before the unit's.
    Elf_Scn *found = NULL;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        const char *own = elf_file_section_name(file, &header);
        if (strcmp(own, name) == 0 || (starts_with(own, ".z") && !strcmp(own + 2, name + 1)))
            found = section;
    }
    return found;
}

static struct bytes stored_contents(Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? (struct bytes){data->d_buf, data->d_size} : (struct bytes){0};
}

// libelf does this by itself only from version 0.189.
static struct bytes decompress_zstd(struct elf_file *file, Elf_Scn *section, size_t size)
{
    struct bytes stored = stored_contents(section);
    size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    uint8_t *buffer = stored.size > header_size ? malloc(size) : NULL;
    if (!buffer)
        return (struct bytes){0};
    array_append(&file->buffers, buffer);
    if (ZSTD_decompress(buffer, size, stored.data + header_size, stored.size - header_size) != size)
        return (struct bytes){0};
    return (struct bytes){buffer, size};
}

struct bytes elf_file_contents(struct elf_file *file, Elf_Scn *section)
{
    const struct bytes nothing = {0};
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return nothing;

    if (header.sh_flags & SHF_COMPRESSED) {
        GElf_Chdr compression;
        if (!gelf_getchdr(section, &compression) ||
            compression.ch_size / COMPRESSION_RATIO_LIMIT > header.sh_size)
            return nothing;
        if (compression.ch_type == COMPRESSED_WITH_ZSTD)
            return decompress_zstd(file, section, compression.ch_size);
        if (elf_compress(section, 0, 0) < 0)
            return nothing;
    } else if (starts_with(elf_file_section_name(file, &header), ".zdebug")) {
        if (elf_compress_gnu(section, 0, 0) < 0)
            return nothing;
    }
    return stored_contents(section);
}

const char *elf_file_link(struct elf_file *file, const char *section, struct bytes *rest)
{
    struct bytes link = elf_file_contents(file, elf_file_section(file, section));
    const uint8_t *end = link.size ? memchr(link.data, '\0', link.size) : NULL;
    if (!end)
        return NULL;
    *rest = (struct bytes){end + 1, link.size - (size_t)(end + 1 - link.data)};
    return (const char *)link.data;
}

bool elf_file_has_build_id(const struct elf_file *file, struct bytes build_id)
{
    return build_id.size > 0 && file->build_id.size == build_id.size &&
           memcmp(file->build_id.data, build_id.data, build_id.size) == 0;
}

bool elf_file_has_dwarf(const struct elf_file *file)
{
    return elf_file_section(file, ".debug_info") && elf_file_section(file, ".debug_line");
}

bool elf_file_is_code(const struct elf_file *file, uint64_t address)
{
    return range_map_find(&file->code, address) != RANGE_ABSENT;
}

uint64_t elf_file_integer(const struct elf_file *file, const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[file->big_endian ? i : size - 1 - i];
    return value;
}
