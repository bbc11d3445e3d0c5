// The binaries that `cprof run` has kept, and the one that the kernel gives every process.
#ifndef CPROF_ELF_CACHED_FILES_H
#define CPROF_ELF_CACHED_FILES_H

#include "analyzer/elf/elf_file.h"
#include "analyzer/elf/identity.h"

// The cache's entry for a binary, or NULL. `extension` is one of cache_layout.h's. The caller
// checks the build id, as it would any other file's.
struct elf_file *cached_file_open(const struct binary_identity *identity, const char *extension);

// This machine's vDSO, or NULL.
struct elf_file *own_vdso_open(void);

#endif
