// Memory for many small things that end together. A zeroed arena is empty; nothing in it moves.
#ifndef CPROF_BASE_ARENA_H
#define CPROF_BASE_ARENA_H

#include "analyzer/base/memory.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
};

// Zeroed, and aligned for any type.
void *arena_allocate(struct arena *arena, size_t size) __attribute__((returns_nonnull));

// A copy of `size` bytes, with a NUL after them.
void *arena_copy(struct arena *arena, const void *bytes, size_t size);

char *arena_copy_string(struct arena *arena, const char *string);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(struct arena *arena);

#endif
