// Growing arrays for the scan at exit, each in a mapping of its own. Growth may move the items.
#ifndef CPROF_PROBES_BUFFER_H
#define CPROF_PROBES_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

// All zeros is empty.
#define BUFFER(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, mapped;                                                                      \
    }

// Makes room for `total` items, the new ones zeroed. False if memory has run out.
#define buffer_reserve(buffer, total)                                                              \
    ((total) * sizeof *(buffer)->items <= (buffer)->mapped ||                                      \
     buffer_grow(&(buffer)->items, &(buffer)->mapped, (total) * sizeof *(buffer)->items))

#define buffer_append(buffer, ...)                                                                 \
    (buffer_reserve(buffer, (buffer)->count + 1) &&                                                \
     ((buffer)->items[(buffer)->count] = (__VA_ARGS__), ++(buffer)->count))

#define buffer_free(buffer)                                                                        \
    (buffer_unmap((buffer)->items, (buffer)->mapped), *(buffer) = (__typeof__(*(buffer))){0})

// `items` is the address of a pointer.
bool buffer_grow(void *items, size_t *mapped, size_t size);
void buffer_unmap(void *items, size_t mapped);

typedef BUFFER(char) text_buffer;

// Reads a whole file as a string. The buffer does not move during the reading that succeeds.
bool buffer_read_file(text_buffer *text, const char *path);

#endif
