// Guards against decompression bombs. Measures what a stream holds beyond the traces in it, while
// it is read, so that a small input cannot take much time or room. A trace's header may overstate
// its length, so only the bytes of segments with sound heads count as part of it.
#ifndef CPROF_READ_BOMB_GUARD_H
#define CPROF_READ_BOMB_GUARD_H

#include "trace_format.h"

#include <stdbool.h>

// Of a whole stream. A zeroed one is at its start.
struct stream_sizes {
    uint64_t sound;   // bytes in segments
    uint64_t spare;   // other bytes of traces, which are kept with them
    uint64_t skipped; // bytes in no trace, which cost only time
    uint64_t packed;  // bytes of a pack
};

// How far one trace has been looked at. A zeroed one is at its start.
struct segment_walk {
    uint64_t size;    // of all that it was given
    uint64_t next;    // where the next segment's head is
    uint64_t length;  // that no segment passes; 0 until the header is whole
    bool is_sound;    // the bytes up to `next`
    size_t head_size; // gathered so far
    union {
        struct trace_header header;
        struct trace_segment segment;
    } head;
};

// Takes a piece of a trace, at an offset that is at most `walk->size`. `may_grow` says that later
// pieces can bring a new header.
void stream_sizes_add(struct stream_sizes *sizes, struct segment_walk *walk, const char *bytes,
                      size_t size, uint64_t offset, bool may_grow);

// Whether no honest stream has that much, after `input_size` bytes as it is stored.
bool stream_is_bomb(const struct stream_sizes *sizes, uint64_t input_size);

#endif
