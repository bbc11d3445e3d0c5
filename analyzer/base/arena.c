#include "analyzer/base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SIZE = 32 * 1024, ALIGNMENT = alignof(max_align_t) };

struct arena_block {
    struct arena_block *next;
    max_align_t bytes[];
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = memory_allocate(1, sizeof *block + size);

    block->next = arena->blocks;
    arena->blocks = block;
    return (char *)block->bytes;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    // A large thing gets a block of its own, so that the current block's room is not wasted.
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);

    size = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (size > arena->room) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
    }
    arena->next += size;
    arena->room -= size;
    return arena->next - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_allocate(arena, size + 1);

    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_copy_string(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, strlen(string));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);

    char *copy = arena_copy_string(arena, text);
    free(text);
    return copy;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}
