// The ELF files in some directories, by build id. A zeroed index is filled when it is first asked.
#ifndef CPROF_ELF_BUILD_INDEX_H
#define CPROF_ELF_BUILD_INDEX_H

#include "analyzer/base/arena.h"
#include "analyzer/elf/elf_file.h"

struct path_list {
    ARRAY(const char *) paths;
};

struct indexed_file {
    const char *path;
    struct bytes build_id;
};

struct build_index {
    bool was_read;
    ARRAY(struct indexed_file) files;
    struct arena arena;
};

// Adds to `found` the path of each file with this build id. Subdirectories are not entered.
void build_index_find(struct build_index *index, const struct path_list *directories,
                      struct bytes build_id, struct path_list *found);

void build_index_free(struct build_index *index);

#endif
