// Any number of files that grow side by side, in one temporary file that has no name.
//
// It is under TMPDIR, or else in memory, and lasts as long as the process. Runs of zeros take
// no room.
#ifndef CPROF_READ_SCRATCH_H
#define CPROF_READ_SCRATCH_H

#include "analyzer/base/array.h"

#include <stdbool.h>
#include <stdint.h>

// A zeroed one is empty.
struct scratch_file {
    uint64_t size;
    ARRAY(uint64_t) chunks; // where each is kept
};

// `offset` is at most the file's size. A failure sets errno.
bool scratch_write(struct scratch_file *file, const void *bytes, size_t size, uint64_t offset);

// A new descriptor on a copy of the file, or -1 with errno set.
int scratch_open(const struct scratch_file *file);

#endif
