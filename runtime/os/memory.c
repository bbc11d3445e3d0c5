#include "runtime/os/memory.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/os/system.h"

enum {
    LINE = 64,
    SMALLEST_BLOCK = 2048,
    BLOCK_CLASSES = 7,
    LARGEST_BLOCK = SMALLEST_BLOCK << (BLOCK_CLASSES - 1), // larger ones have their own mapping
    LARGEST_MAPPING = 16 << 20,
};

struct block {
    _Alignas(LINE) struct block *next;
    size_t size;
};

static struct pool {
    struct lock lock;
    struct block *free[BLOCK_CLASSES];
    char *next, *end;
    size_t mapped;
} pool;

void *memory_map(size_t size)
{
    long address =
        SYSTEM(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);

    return address < 0 ? NULL : (void *)address;
}

static struct block **free_list(size_t size)
{
    return &pool.free[__builtin_ctzl(size / SMALLEST_BLOCK)];
}

static struct block *carve(size_t size)
{
    if ((size_t)(pool.end - pool.next) < size) {
        size_t wanted = pool.mapped < LARGEST_MAPPING ? pool.mapped : LARGEST_MAPPING;

        wanted += LARGEST_BLOCK;
        char *mapping = memory_map(wanted);

        if (mapping == NULL)
            return NULL;
        pool.next = mapping;
        pool.end = mapping + wanted;
        pool.mapped += wanted;
    }
    pool.next += size;
    return (struct block *)(pool.next - size);
}

static struct block *take_block(size_t size)
{
    if (size > LARGEST_BLOCK)
        return memory_map(size);
    lock_acquire(&pool.lock);
    struct block *reused = *free_list(size);
    struct block *block = reused != NULL ? reused : carve(size);

    if (reused != NULL)
        *free_list(size) = reused->next;
    lock_release(&pool.lock);
    return reused != NULL ? memset(reused, 0, size) : block;
}

static bool grow(struct arena *arena, size_t needed)
{
    size_t size = arena->blocks != NULL ? 2 * arena->blocks->size : SMALLEST_BLOCK;

    needed += sizeof(struct block);
    if (size > LARGEST_BLOCK)
        size = LARGEST_BLOCK;
    while (size < needed)
        size = needed > LARGEST_BLOCK ? needed : 2 * size;
    struct block *block = take_block(size);

    if (block == NULL)
        return false;
    block->next = arena->blocks;
    block->size = size;
    *arena = (struct arena){block, (char *)(block + 1), (char *)block + size};
    return true;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + LINE - 1) / LINE * LINE;
    if ((size_t)(arena->end - arena->next) < size && !grow(arena, size))
        return NULL;
    arena->next += size;
    return arena->next - size;
}

void arena_release(struct arena *arena)
{
    struct block *block = arena->blocks;

    lock_acquire(&pool.lock);
    while (block != NULL) {
        struct block *next = block->next;

        if (block->size > LARGEST_BLOCK) {
            SYSTEM(munmap, block, block->size);
        } else {
            block->next = *free_list(block->size);
            *free_list(block->size) = block;
        }
        block = next;
    }
    lock_release(&pool.lock);
}

void memory_after_fork(void)
{
    pool = (struct pool){0};
}
