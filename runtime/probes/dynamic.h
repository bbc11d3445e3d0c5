// Reads a loaded module's dynamic section, without the loader's locks. The wrappers use it too.
#ifndef CPROF_PROBES_DYNAMIC_H
#define CPROF_PROBES_DYNAMIC_H

#include <link.h>
#include <stdint.h>
#include <string.h>

struct dynamic {
    uintptr_t load_bias;
    const ElfW(Dyn) * entries;
};

// 0 if there is no such entry.
static inline uintptr_t dynamic_value(struct dynamic module, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = module.entries;

    while (entry->d_tag != tag && entry->d_tag != DT_NULL)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// NULL if there is none. The loader relocates these addresses only where the section is writable.
static inline const void *dynamic_table(struct dynamic module, ElfW(Sxword) tag)
{
    uintptr_t address = dynamic_value(module, tag);

    return (const void *)(address != 0 && address < module.load_bias ? address + module.load_bias
                                                                     : address);
}

// The address of what the module exports as `name`, or 0. By the GNU hash table: a head of four
// words, a filter, buckets, and a word for each symbol whose lowest bit ends its bucket.
static inline uintptr_t dynamic_find(struct dynamic module, const char *name)
{
    const uint32_t *head = dynamic_table(module, DT_GNU_HASH);
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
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
            return module.load_bias + symbols[index].st_value;
    }
    return 0;
}

#endif
