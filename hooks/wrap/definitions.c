#include "hooks/wrap/definitions.h"

#include <link.h>
#include <string.h>

struct search {
    const char *name;
    uintptr_t address;
    int count;
};

// The table that the module's dynamic section has under `tag`, or NULL.
static const void *find_table(const struct dl_phdr_info *module, const ElfW(Dyn) * entry,
                              ElfW(Sxword) tag)
{
    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    uintptr_t address = entry->d_un.d_ptr;

    if (entry->d_tag == DT_NULL)
        return NULL;
    // The loader relocates these where the section is writable.
    return (const void *)(address < module->dlpi_addr ? address + module->dlpi_addr : address);
}

// By the GNU hash table: a head of four words, a filter, buckets, and a word for each symbol whose
// lowest bit ends its bucket.
static uintptr_t find_in(const struct dl_phdr_info *module, const ElfW(Dyn) * dynamic,
                         const char *name)
{
    const uint32_t *head = find_table(module, dynamic, DT_GNU_HASH);
    const ElfW(Sym) *symbols = find_table(module, dynamic, DT_SYMTAB);
    const char *names = find_table(module, dynamic, DT_STRTAB);
    uint32_t hash = 5381;

    if (head == NULL || head[0] == 0 || symbols == NULL || names == NULL)
        return 0;
    for (const char *at = name; *at != '\0'; at++)
        hash = hash * 33 + (unsigned char)*at;
    const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(head + 4) + head[2]);
    const uint32_t *words = buckets + head[0] - head[1];

    for (uint32_t index = buckets[hash % head[0]]; index != 0;
         index = words[index] & 1 ? 0 : index + 1) {
        const char *candidate = names + symbols[index].st_name;

        if (symbols[index].st_shndx != SHN_UNDEF && strlen(candidate) == strlen(name) &&
            memcmp(candidate, name, strlen(name)) == 0)
            return module->dlpi_addr + symbols[index].st_value;
    }
    return 0;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *state)
{
    struct search *search = state;

    (void)size;
    for (const ElfW(Phdr) *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + header->p_vaddr);
        uintptr_t address = header->p_type == PT_DYNAMIC && dynamic != _DYNAMIC
                                ? find_in(module, dynamic, search->name)
                                : 0;

        search->address = address != 0 ? address : search->address;
        search->count += address != 0;
    }
    return 0;
}

void *definitions_find_only_other(const char *name)
{
    struct search search = {.name = name};

    dl_iterate_phdr(search_module, &search);
    return search.count == 1 ? (void *)search.address : NULL;
}
