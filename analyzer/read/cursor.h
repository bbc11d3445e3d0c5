// The one way to a trace's bytes: every read is checked against the end, and copies.
//
// The file is read through a window and never mapped, as it may shrink meanwhile.
#ifndef CPROF_READ_CURSOR_H
#define CPROF_READ_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    int descriptor;
    uint64_t offset; // of the next read; the caller may set it to anything
    uint64_t end;    // moves down if the file turns out to be shorter, or unreadable
    int error;       // the errno of a failed read, or 0

    char *window;
    uint64_t window_offset;
    size_t window_size;
};

// The descriptor stays the caller's.
void cursor_open(struct cursor *cursor, int descriptor, uint64_t end);
void cursor_close(struct cursor *cursor);

// Copies the next `size` bytes and moves past them. False if they are not all there.
bool cursor_read(struct cursor *cursor, void *destination, size_t size);

#endif
