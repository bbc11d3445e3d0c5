#include "runtime/code/elf_probe.h"

#include <string.h>

#include "runtime/os/system.h"
#include "runtime/os/text.h"

// Linkers write about 13 segments, 40 sections and 400 bytes of their names.
enum { MOST_SEGMENTS = 64, MOST_SECTIONS = 128, MOST_BYTES = 4096 };

static Elf64_Ehdr file;
static _Alignas(Elf64_Xword) char bytes[MOST_BYTES + 1];

// Returns how many whole items it has read.
static size_t read_items(int descriptor, void *items, size_t item_size, uint64_t count, size_t most,
                         uint64_t offset)
{
    long size =
        SYSTEM(pread64, descriptor, items, (count < most ? count : most) * item_size, offset);

    return size > 0 ? size / item_size : 0;
}

static bool read_file_header(int descriptor)
{
    return read_items(descriptor, &file, sizeof file, 1, 1, 0) == 1 &&
           memcmp(file.e_ident, ELFMAG, SELFMAG) == 0 && file.e_ident[EI_CLASS] == ELFCLASS64;
}

static struct build_id read_build_id(int descriptor)
{
    static Elf64_Phdr segments[MOST_SEGMENTS];
    size_t count = read_items(descriptor, segments, sizeof *segments, file.e_phnum, MOST_SEGMENTS,
                              file.e_phoff);
    struct build_id id = {"", 0};

    for (Elf64_Phdr *segment = segments; segment < segments + count && id.size == 0; segment++) {
        if (segment->p_type != PT_NOTE)
            continue;
        segment->p_vaddr = 0;
        segment->p_filesz =
            read_items(descriptor, bytes, 1, segment->p_filesz, MOST_BYTES, segment->p_offset);
        id = build_id_find(segment, 1, (uintptr_t)bytes);
    }
    return id;
}

bool elf_probe_is_build(int descriptor, struct build_id id)
{
    if (!read_file_header(descriptor))
        return false;
    struct build_id own = read_build_id(descriptor);

    return own.size == id.size && (id.size == 0 || memcmp(own.bytes, id.bytes, id.size) == 0);
}

// Reads the start of a section, and ends it with a NUL. Returns its size.
static size_t read_text(int descriptor, const Elf64_Shdr *section, char *text, size_t most)
{
    size_t size = read_items(descriptor, text, 1, section->sh_size, most, section->sh_offset);

    text[size] = '\0';
    return size;
}

const struct elf_contents *elf_probe_contents(int descriptor)
{
    static Elf64_Shdr sections[MOST_SECTIONS];
    static struct elf_contents contents;
    size_t count = read_file_header(descriptor)
                       ? read_items(descriptor, sections, sizeof *sections, file.e_shnum,
                                    MOST_SECTIONS, file.e_shoff)
                       : 0;
    size_t names_size = file.e_shstrndx < count
                            ? read_text(descriptor, &sections[file.e_shstrndx], bytes, MOST_BYTES)
                            : 0;

    contents.has_symbols = false;
    contents.debug_link[0] = '\0';
    for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
        contents.has_symbols |= section->sh_type == SHT_SYMTAB;
        if (section->sh_name < names_size &&
            string_equals(bytes + section->sh_name, ".gnu_debuglink"))
            read_text(descriptor, section, contents.debug_link, NAME_MAX);
    }
    return &contents;
}
