#include "runtime/probes/buffer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"

enum { SMALLEST_BUFFER = 64 << 10 };

bool buffer_grow(void *items, size_t *mapped, size_t size)
{
    size_t wanted = *mapped != 0 ? *mapped : SMALLEST_BUFFER;
    void *pages;

    while (wanted < size)
        wanted *= 2;
    memcpy(&pages, items, sizeof pages);
    long address = pages != NULL ? SYSTEM(mremap, pages, *mapped, wanted, MREMAP_MAYMOVE)
                                 : (long)memory_map(wanted);

    if (address <= 0)
        return false;
    memcpy(items, &address, sizeof address);
    *mapped = wanted;
    return true;
}

void buffer_unmap(void *items, size_t mapped)
{
    if (items != NULL)
        SYSTEM(munmap, items, mapped);
}

// Reads until the buffer is full or the file ends.
static bool fill(text_buffer *text, const char *path)
{
    int descriptor = system_open(path, O_RDONLY, 0);
    long size = 1;

    if (descriptor < 0)
        return false;
    for (text->count = 0; size > 0 && text->count < text->mapped; text->count += size)
        size = SYSTEM(read, descriptor, text->items + text->count, text->mapped - text->count);
    SYSTEM(close, descriptor);
    return size >= 0;
}

bool buffer_read_file(text_buffer *text, const char *path)
{
    text->count = 0;
    do {
        if (!buffer_reserve(text, text->count + 1) || !fill(text, path))
            return false;
    } while (text->count == text->mapped);
    text->items[text->count] = '\0';
    return true;
}
