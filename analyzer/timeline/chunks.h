// The chunks of one trace's timeline. They stay in the file until they are needed, except those
// that a running process may change.
#ifndef CPROF_TIMELINE_CHUNKS_H
#define CPROF_TIMELINE_CHUNKS_H

#include "analyzer/read/image.h"

struct units {
    ARRAY(uint16_t) all;
    size_t used; // no event starts at or after this one
};

struct chunk {
    uint64_t offset;
    uint32_t size;
    uint32_t thread, number;
    struct units copy; // empty, unless the chunk could have changed since

    // What a pass over all of its thread's chunks found: see pass.h.
    uint64_t latest_ticks; // nothing up to its end has a later moment
    uint64_t told_ticks;   // no call begins or ends earlier in the chunks after it
    bool is_restated_whole;
};

struct chunk_file {
    char *path;
    uint64_t image_id;
    int descriptor;             // or -1
    ARRAY(struct chunk) chunks; // by thread, then by number
    bool is_damaged;            // some could not be listed
};

// Leaves the file open. Call it soon after reading the image: a ring does not wait.
void chunk_file_list(struct chunk_file *file, const struct image *image, const char *path);

// A closed file is opened again by the next read.
void chunk_file_close(struct chunk_file *file);
void chunk_file_free(struct chunk_file *file);

// As many of the chunk's events as can be read: its copy, or `buffer`, which the caller frees.
const struct units *chunk_read(struct chunk_file *file, const struct chunk *chunk,
                               struct units *buffer);

#endif
