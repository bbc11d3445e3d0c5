// The bounds of functions by a file's unwind tables, which stripping leaves.
#ifndef CPROF_ELF_UNWIND_INDEX_H
#define CPROF_ELF_UNWIND_INDEX_H

#include "analyzer/elf/elf_file.h"

struct unwind_index {
    bool was_read;
    struct range_map addresses;
    ARRAY(uint64_t) starts;
};

// Where the function that holds `address` starts, or 0. `index` is zeroed at first, and is read
// from `file`, which may be NULL.
uint64_t unwind_index_start(struct unwind_index *index, struct elf_file *file, uint64_t address);

void unwind_index_free(struct unwind_index *index);

#endif
