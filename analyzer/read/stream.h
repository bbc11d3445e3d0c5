// Traces that cannot be read in place: those in a pipe, in frames, or compressed.
//
// A pipe can be read only once, so what a stream held is kept for as long as the process lasts.
// Each of its files gets a path, "STREAM#N", that only stream_open_file can open.
#ifndef CPROF_READ_STREAM_H
#define CPROF_READ_STREAM_H

#include "analyzer/base/array.h"
#include "analyzer/base/error.h"

// How a pack starts. A stream may hold one in place of traces.
#define PACK_MAGIC "\211cpack\r\n"

struct stream {
    ARRAY(const char *) paths;
    bool is_one_file;  // it has no frames, so the rest of its run may be beside it
    const char *pack;  // if that file is a pack, a path that any function can open; else NULL
    const char *fault; // a sentence on what is missing, or NULL
};

// Whether it is "-" or a pipe.
bool path_is_pipe(const char *path);

// Whether it is a regular file that holds frames, or a compressed trace.
bool file_is_stream(const char *path);

// Whether it is a regular file that starts as a pack does, of whatever version: as it stands, or
// once it is unpacked.
bool file_has_pack_magic(const char *path);
bool file_is_compressed_pack(const char *path);

// Returns NULL if nothing in it can be used.
const struct stream *stream_read(const char *path, struct error *error);

// False if `path` is no stream's. Otherwise `*descriptor` is new, or -1 with errno set.
bool stream_open_file(const char *path, int *descriptor);

#endif
