// The one way to a trace's bytes: every read is checked against the end, and copies.
//
// The file is read through a window and never mapped, as it may shrink meanwhile.
#ifndef CPROF_READ_CURSOR_H
#define CPROF_READ_CURSOR_H

#include "trace_format.h"

#include <stdbool.h>
#include <sys/stat.h>

struct cursor {
    int descriptor;
    uint64_t offset; // of the next read; the caller may set it to anything
    uint64_t end;    // moves down if the file turns out to be shorter, or unreadable
    int error;       // the errno of a failed read, or 0

    char *window;
    uint64_t window_offset;
    size_t window_size;
};

// A descriptor to read from, or -1 with errno set. Opening a device can have effects and opening a
// pipe can block, so those get EINVAL unopened. `status` is zeros if stat fails.
int open_regular_file(const char *path, struct stat *status);

// The descriptor stays the caller's.
void cursor_open(struct cursor *cursor, int descriptor, uint64_t end);
void cursor_close(struct cursor *cursor);

// Copies the next `size` bytes and moves past them. False if they are not all there.
bool cursor_read(struct cursor *cursor, void *destination, size_t size);

// Whether a segment's head is sound, at this offset in a trace of `length` bytes.
static inline bool segment_is_framed(const struct trace_segment *segment, uint64_t offset,
                                     uint64_t length)
{
    return offset < length && segment->size != 0 && segment->size % TRACE_ALIGNMENT == 0 &&
           segment->size <= length - offset &&
           segment->check == trace_segment_check(segment, offset);
}

#endif
