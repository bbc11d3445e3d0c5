#include "runtime/code/build_id.h"

#include "runtime/os/text.h"

enum { LONGEST_BUILD_ID = 256 };

struct build_id build_id_find(const Elf64_Phdr *headers, size_t count, uintptr_t load_bias)
{
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        const char *at = (const char *)(load_bias + header->p_vaddr);
        const char *end = header->p_type == PT_NOTE ? at + header->p_filesz : at;
        size_t padding = header->p_align == 8 ? 7 : 3;

        while (at + sizeof(Elf64_Nhdr) <= end) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)at;
            const char *value = at + ((sizeof *note + note->n_namesz + padding) & ~padding);

            at = value + ((note->n_descsz + padding) & ~padding);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                string_equals((const char *)(note + 1), "GNU") &&
                note->n_descsz <= LONGEST_BUILD_ID)
                return (struct build_id){value, note->n_descsz};
        }
    }
    return (struct build_id){"", 0};
}
