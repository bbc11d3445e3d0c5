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

static int usual_rights = PROT_READ | PROT_WRITE;
static bool may_be_locked;

void memory_hide(void)
{
    // runtime/text.ld gathers the runtime's zeroed data between these, in whole pages.
    extern HIDDEN char runtime_data_start[];
    extern HIDDEN char runtime_data_end[];
    long page = memory_map_unlocked(1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page < 0)
        return;
    // An emulator may be stricter than a processor.
    if (!arch_is_valgrind() && system_is_readable(page)) {
        usual_rights = PROT_WRITE;
        SYSTEM(mprotect, runtime_data_start, runtime_data_end - runtime_data_start, PROT_WRITE);
    }
    SYSTEM(munmap, page, 1);
}

void memory_expect_locking(void)
{
    __atomic_store_n(&may_be_locked, true, __ATOMIC_RELAXED);
}

// A mapping that grows stays as locked or unlocked as it was.
long memory_map_unlocked(size_t size, int rights, int flags, int descriptor, uint64_t offset)
{
    if (__atomic_load_n(&may_be_locked, __ATOMIC_RELAXED)) {
        long page = SYSTEM(mmap, NULL, 1, rights, flags, descriptor, offset);

        if (page < 0)
            return page;
        SYSTEM(munlock, page, 1);
        long grown = SYSTEM(mremap, page, 1, size, MREMAP_MAYMOVE);

        if (grown >= 0)
            return grown;
        SYSTEM(munmap, page, 1);
    }
    return SYSTEM(mmap, NULL, size, rights, flags, descriptor, offset);
}

void *memory_map(size_t size)
{
    long address = memory_map_unlocked(size, usual_rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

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
