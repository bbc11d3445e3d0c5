// Finds the file behind another process's mapping. Functions return a descriptor or a negative
// error.
#ifndef CPROF_SAMPLER_MAPPED_FILES_H
#define CPROF_SAMPLER_MAPPED_FILES_H

#include "tools/sampler/perf_records.h"

// By the name that the process has for it. With no `open_file`, it is opened for reading.
typedef int file_opener(const char *path);
int open_as_seen_by(uint32_t tid, const struct perf_mapping *mapping, file_opener *open_file);

// One that has no name, as it was deleted or made in memory, but that the process has open or that
// this user may reach through the mapping.
int open_nameless(uint32_t tid, const struct perf_mapping *mapping);

// Failing that, a new file with the parts of an ELF file that are mapped read-only. Its header is
// at `start` in the process.
int copy_from_memory(uint32_t tid, uintptr_t start);

#endif
