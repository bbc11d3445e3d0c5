// Private memory, without malloc. Callers have blocked signals.
//
// Arenas draw blocks from a pool that all threads share, and the pool carves them from a few large
// mappings. Only one thread at a time may use an arena.
//
// Some programs go through /proc/self/maps for their own memory, to test or to scan it. So the
// runtime's is mapped for writing only, which processors take to allow reading too.
#ifndef CPROF_OS_MEMORY_H
#define CPROF_OS_MEMORY_H

#include <stddef.h>
#include <stdint.h>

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

// As mmap at any address, but not locked by the program's MCL_FUTURE. Returns the kernel's result.
long memory_map_unlocked(size_t size, int rights, int flags, int descriptor, uint64_t offset);

// Before the program asks for MCL_FUTURE.
void memory_expect_locking(void);

// Once, at the start: makes the runtime's static memory, and all that it maps later, write-only.
void memory_hide(void);

// Forgets the pool, which another thread of the parent may have been changing.
void memory_after_fork(void);

#endif
