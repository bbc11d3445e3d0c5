// An ELF file of any architecture, mapped through libelf. It keeps no descriptor open. Its path and
// its contents are untrusted, and whatever it returns lasts until it is closed.
#ifndef CPROF_ELF_ELF_FILE_H
#define CPROF_ELF_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>

#include "analyzer/elf/range_map.h"

struct bytes {
    const uint8_t *data;
    size_t size;
};

struct elf_file {
    Elf *elf;
    char *path;
    uint64_t size;
    uint64_t modified_ns;
    uint64_t device;
    uint64_t inode;
    bool big_endian;
    struct bytes build_id;
    struct range_map code;
    ARRAY(void *) buffers; // sections that libelf could not decompress by itself
};

struct elf_failure {
    bool missing;
    const char *reason; // a static string
};

// Opens only a regular file, and so never blocks. `failure` may be NULL.
struct elf_file *elf_file_open(const char *path, struct elf_failure *failure);

// From bytes that need not last. NULL if they are no ELF file.
struct elf_file *elf_file_copy(const char *name, struct bytes bytes);

void elf_file_close(struct elf_file *file);

// The first section of an SHT_ type, or NULL.
Elf_Scn *elf_file_section_of_type(const struct elf_file *file, uint32_t type);

// Empty if it has none.
const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header);

// The section called `name`, or NULL if it has no contents. `.zdebug_x` answers for `.debug_x`.
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);

// A section's contents, decompressed; empty if it is NULL or damaged. Ask once for each section.
struct bytes elf_file_contents(struct elf_file *file, Elf_Scn *section);

// For a section that holds a file name and then more, as the debug links do: the name, or NULL.
const char *elf_file_link(struct elf_file *file, const char *section, struct bytes *rest);

bool elf_file_has_build_id(const struct elf_file *file, struct bytes build_id);
bool elf_file_has_dwarf(const struct elf_file *file);
bool elf_file_is_code(const struct elf_file *file, uint64_t address);

// An integer of up to 8 bytes, in the file's byte order.
uint64_t elf_file_integer(const struct elf_file *file, const uint8_t *bytes, size_t size);

#endif
