// Traces in a pipe: frames that each hold a piece of a file, which is a trace or a snapshot.
// docs/trace-format.md says how to read a stream.
#ifndef CPROF_TRACE_STREAM_H
#define CPROF_TRACE_STREAM_H

#include "trace_format.h"

#define TRACE_FRAME_MAGIC "\211cprof|1"

// A frame is no larger than PIPE_BUF, so those of several writers never mix.
enum { TRACE_FRAME_CAPACITY = 4032 };

// Only `size` of the bytes are sent.
struct trace_frame {
    char magic[8];     // TRACE_FRAME_MAGIC: 89 63 70 72 6f 66 7c 31
    uint64_t check;    // trace_frame_check: the hash of the frame from `file` to its end
    uint64_t file;     // any value that tells this file from the stream's others
    uint64_t offset;   // where the bytes go in the file; never past its present end
    uint32_t sequence; // from 0 in each file
    uint32_t size;     // a multiple of 8, up to TRACE_FRAME_CAPACITY
    char bytes[TRACE_FRAME_CAPACITY];
};

enum { TRACE_FRAME_HEAD = offsetof(struct trace_frame, bytes) };

_Static_assert(TRACE_FRAME_HEAD == 40, "released layout");

static inline uint64_t trace_frame_check(const struct trace_frame *frame)
{
    size_t skipped = offsetof(struct trace_frame, file);

    return trace_hash(TRACE_HASH_SEED, (const char *)frame + skipped,
                      TRACE_FRAME_HEAD - skipped + frame->size);
}

// Makes a frame ready to send. Returns its length.
static inline size_t trace_frame_finish(struct trace_frame *frame)
{
    __builtin_memcpy(frame->magic, TRACE_FRAME_MAGIC, sizeof frame->magic);
    frame->check = trace_frame_check(frame);
    return TRACE_FRAME_HEAD + frame->size;
}

#endif
