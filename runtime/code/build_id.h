// Finds the build id of an ELF file that is in memory. The `cprof` command uses this too.
#ifndef CPROF_CODE_BUILD_ID_H
#define CPROF_CODE_BUILD_ID_H

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

struct build_id {
    const char *bytes;
    size_t size; // 0 if there is none
};

// Reads only the PT_NOTE segments among `headers`.
struct build_id build_id_find(const Elf64_Phdr *headers, size_t count, uintptr_t load_bias);

#endif
