#include "analyzer/read/cursor.h"

#include "analyzer/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW_SIZE = 64 * 1024 };

int open_regular_file(const char *path, struct stat *status)
{
    *status = (struct stat){0};
    errno = EINVAL;
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

void cursor_open(struct cursor *cursor, int descriptor, uint64_t end)
{
    *cursor = (struct cursor){
        .descriptor = descriptor, .end = end, .window = memory_resize(NULL, WINDOW_SIZE, 1)};
}

void cursor_close(struct cursor *cursor)
{
    free(cursor->window);
    cursor->window = NULL;
}

static bool move_window(struct cursor *cursor)
{
    uint64_t left = cursor->end - cursor->offset;
    ssize_t size;

    do {
        size = pread(cursor->descriptor, cursor->window, left < WINDOW_SIZE ? left : WINDOW_SIZE,
                     (off_t)cursor->offset);
    } while (size < 0 && errno == EINTR);

    if (size <= 0) {
        cursor->error = size < 0 ? errno : 0;
        cursor->end = cursor->offset;
        return false;
    }
    cursor->window_offset = cursor->offset;
    cursor->window_size = size;
    return true;
}

bool cursor_read(struct cursor *cursor, void *destination, size_t size)
{
    if (cursor->offset > cursor->end || size > cursor->end - cursor->offset)
        return false;

    for (char *next = destination; size > 0;) {
        if (cursor->offset - cursor->window_offset >= cursor->window_size && !move_window(cursor))
            return false;

        size_t skipped = cursor->offset - cursor->window_offset;
        size_t part = cursor->window_size - skipped < size ? cursor->window_size - skipped : size;

        memcpy(next, cursor->window + skipped, part);
        next += part;
        size -= part;
        cursor->offset += part;
    }
    return true;
}
