// An allocator of a program's own. Its functions call one another, and its operator new puts a
// header before each block. Its constructor allocates before libcprof_heap's has run.
#include <cstdint>
#include <new>

#include "scenarios.h"

constexpr size_t HEADER = 16;
alignas(4096) static char arena[256 << 20];
static size_t taken;
static int news;

extern "C" void *memalign(size_t alignment, size_t size)
{
    size_t room = size + alignment + HEADER;
    size_t start = size < sizeof arena ? __atomic_fetch_add(&taken, room, __ATOMIC_RELAXED) : 0;

    if (size >= sizeof arena || start + room > sizeof arena)
        return nullptr;
    start = (start + HEADER + alignment - 1) / alignment * alignment;
    reinterpret_cast<size_t *>(arena + start)[-1] = size;
    return arena + start;
}

extern "C" void *malloc(size_t size) noexcept
{
    return memalign(size < 16 ? 8 : 16, size);
}

extern "C" void *aligned_alloc(size_t alignment, size_t size) noexcept
{
    return memalign(alignment, size);
}

extern "C" void *calloc(size_t count, size_t size) noexcept
{
    return malloc(count * size);
}

extern "C" void free(void *) noexcept
{
}

extern "C" void *realloc(void *old, size_t size) noexcept
{
    void *block = size != 0 ? malloc(size) : nullptr;
    size_t before = old != nullptr ? static_cast<size_t *>(old)[-1] : 0;

    if (block != nullptr && old != nullptr)
        memcpy(block, old, before < size ? before : size);
    free(old);
    return block;
}

void *operator new(size_t size)
{
    char *block = static_cast<char *>(malloc(size + HEADER));

    if (block == nullptr)
        throw std::bad_alloc();
    news++;
    return strcpy(block, "mine") + HEADER;
}

void operator delete(void *block) noexcept
{
    CHECK(strcmp(static_cast<char *>(block) - HEADER, "mine") == 0);
    free(static_cast<char *>(block) - HEADER);
}

void *early_block;

__attribute__((constructor)) static void early()
{
    early_block = USED(malloc(333));
}

__attribute__((destructor)) static void report()
{
    printf("%d news\n", news);
}
