#include "hooks/wrap/definitions.h"

#include "runtime/probes/dynamic.h"

struct search {
    const char *name;
    uintptr_t address;
    int count;
};

static int search_module(struct dl_phdr_info *module, size_t size, void *state)
{
    struct search *search = state;

    (void)size;
    for (const ElfW(Phdr) *header = module->dlpi_phdr;
         header < module->dlpi_phdr + module->dlpi_phnum; header++) {
        const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(module->dlpi_addr + header->p_vaddr);
        uintptr_t address =
            header->p_type == PT_DYNAMIC && dynamic != _DYNAMIC
                ? dynamic_find((struct dynamic){module->dlpi_addr, dynamic}, search->name)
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
