#include "runtime/code/elf_symbols.h"

#include <string.h>

#include "runtime/os/system.h"

static bool fits(uint64_t offset, uint64_t size, size_t file_size)
{
    return offset <= file_size && size <= file_size - offset;
}

static void visit_table(const char *file, const Elf64_Shdr *table, const Elf64_Shdr *names,
                        function_visitor *visit, const void *context)
{
    const Elf64_Sym *symbols = (const Elf64_Sym *)(file + table->sh_offset);

    if (names->sh_size == 0 || file[names->sh_offset + names->sh_size - 1] != '\0')
        return;
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC && symbols[i].st_value != 0 &&
            symbols[i].st_name < names->sh_size)
            visit(context, file + names->sh_offset + symbols[i].st_name, symbols[i].st_value,
                  symbols[i].st_size);
    }
}

// NULL if the file has none that can be read.
static const Elf64_Shdr *sections_of(const char *file, size_t size)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;

    if (size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        !fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return NULL;
    return (const Elf64_Shdr *)(file + header->e_shoff);
}

static void visit_file(const char *file, size_t size, function_visitor *visit, const void *context)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *sections = sections_of(file, size);

    if (sections == NULL)
        return;
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
            table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[table->sh_link];

        if (fits(table->sh_offset, table->sh_size, size) &&
            fits(names->sh_offset, names->sh_size, size))
            visit_table(file, table, names, visit, context);
    }
}

void elf_each_function(const char *path, function_visitor *visit, const void *context)
{
    size_t size;
    const char *file = system_map_file(path, &size);

    if (file == NULL)
        return;
    visit_file(file, size, visit, context);
    SYSTEM(munmap, file, size);
}

static struct elf_section find_section(const char *file, size_t size, const char *name)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    const Elf64_Shdr *sections = sections_of(file, size);
    size_t length = strlen(name) + 1;

    if (sections == NULL || header->e_shstrndx >= header->e_shnum)
        return (struct elf_section){0};
    for (const Elf64_Shdr *section = sections; section < sections + header->e_shnum; section++) {
        uint64_t offset = sections[header->e_shstrndx].sh_offset + section->sh_name;

        if ((section->sh_flags & SHF_ALLOC) && fits(offset, length, size) &&
            memcmp(file + offset, name, length) == 0)
            return (struct elf_section){section->sh_addr, section->sh_size};
    }
    return (struct elf_section){0};
}

struct elf_section elf_find_section(const char *path, const char *name)
{
    size_t size;
    const char *file = system_map_file(path, &size);

    if (file == NULL)
        return (struct elf_section){0};
    struct elf_section found = find_section(file, size, name);

    SYSTEM(munmap, file, size);
    return found;
}
