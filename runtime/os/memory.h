// Private memory, without malloc. Callers have blocked signals.
//
// Arenas draw blocks from a pool that all threads share, and the pool carves them from a few large
// mappings. Only one thread at a time may use an arena.
#ifndef CPROF_OS_MEMORY_H
#define CPROF_OS_MEMORY_H

#include <stddef.h>

// All zeros is an empty arena.
struct arena {
    struct block *blocks;
    char *next, *end;
};

// Zeroed and aligned to a cache line, or NULL.
void *arena_allocate(struct arena *arena, size_t size);

// The arena may itself lie in the memory that it releases.
void arena_release(struct arena *arena);

// Zeroed pages, or NULL.
void *memory_map(size_t size);

// Forgets the pool, which another thread of the parent may have been changing.
void memory_after_fork(void);

#endif
