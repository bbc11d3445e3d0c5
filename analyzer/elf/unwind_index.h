// The bounds of functions by a file's unwind tables, which stripping leaves.
#ifndef CPROF_ELF_UNWIND_INDEX_H
#define CPROF_ELF_UNWIND_INDEX_H

#include "analyzer/elf/elf_file.h"

struct unwind_range {
    uint64_t start, end;
};

struct unwind_index {
    bool was_read;
    struct range_map addresses;
    ARRAY(struct unwind_range) ranges;
};

// The function that holds `address`, or zeros. `index` is zeroed at first, and is read from
// `file`, which may be NULL.
struct unwind_range unwind_index_find(struct unwind_index *index, struct elf_file *file,
                                      uint64_t address);

void unwind_index_free(struct unwind_index *index);

#endif
