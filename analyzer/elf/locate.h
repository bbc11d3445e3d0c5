// Finds the files that describe a binary, and accepts only those that belong to it. The order of
// the search is in docs/symbols.md. It ends once it has the code, a symbol table and DWARF.
//
// A file must have the recorded build id. Without one, a binary must have the recorded size and
// time, and its debug file the checksum in .gnu_debuglink. A match by size alone is flagged, since
// a small edit often leaves the size unchanged. A .dwo or .dwp file must have its unit's id, and a
// dwz file is found by its recorded path or its build id.
#ifndef CPROF_ELF_LOCATE_H
#define CPROF_ELF_LOCATE_H

#include "analyzer/elf/build_index.h"
#include "analyzer/elf/identity.h"

// The caller closes both. Either may be NULL.
struct binary_files {
    struct elf_file *image; // the binary, or its debug file if there is nothing else
    struct elf_file *debug; // has DWARF or a symbol table that the image lacks
};

// Sets all of `status` that is not about the files' contents. Paths and the detail go in `arena`.
// `index` is that of `directories`.
struct binary_files locate_binary(struct arena *arena, const struct path_list *directories,
                                  struct build_index *index, const struct binary_identity *identity,
                                  struct binary_status *status);

// The file into which dwz moved what `debug` shares with other binaries, or NULL.
struct elf_file *locate_supplement(struct arena *arena, const struct path_list *directories,
                                   struct elf_file *debug);

// Where the .dwo file that `debug` calls `name` may be, or a package that holds it. The caller
// frees the array.
struct path_list split_file_candidates(struct arena *arena, const struct path_list *directories,
                                       const struct elf_file *debug, const char *build_directory,
                                       const char *name);

// `path` if it is absolute or `directory` is unknown, else the two joined.
const char *path_join(struct arena *arena, const char *directory, const char *path);

// At most `limit` of the bytes, as build ids are written.
const char *hexadecimal(struct arena *arena, struct bytes bytes, size_t limit);

#endif
