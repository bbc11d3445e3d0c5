// The malloc family.
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hooks/heap/forwarding.h"

EXPORT void free_sized(void *block, size_t size);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size);

enum { TLS_ENTRY_SIZE = 2 * sizeof(void *), FEWEST_TLS_ENTRIES = 16 }; // as glibc has them

static bool is_loader(const void *code)
{
    return (uintptr_t)code - loader.start < loader.size;
}

// LeakSanitizer keeps quiet about the blocks that the loader asks for. It knows them by malloc's
// caller, which is now a wrapper, so it has to be told.
#define FOR_CALLER(return_address, request)                                                        \
    ({                                                                                             \
        bool is_hushed =                                                                           \
            UNLIKELY(is_loader((const void *)(return_address))) && has_leak_sanitizer;             \
                                                                                                   \
        if (is_hushed)                                                                             \
            __lsan_disable();                                                                      \
        void *answer = (request);                                                                  \
                                                                                                   \
        if (is_hushed)                                                                             \
            __lsan_enable();                                                                       \
        answer;                                                                                    \
    })

WRAPPER void *malloc(size_t size)
{
    return forwarding_is_possible()
               ? FORWARD(size, FOR_CALLER(__builtin_return_address(0), next.malloc(size)))
               : NULL;
}

// The loader gives each new thread a table, with an entry for each library that has thread-local
// storage. Those for cprof's own are none of the program's bytes, but the scan must read them all.
static void *allocate_tls_table(size_t count, const struct caller *caller)
{
    size_t size = (count - own_tls_modules) * TLS_ENTRY_SIZE;
    bool is_outer = forwarding_begin(size);
    void *table = next.calloc(count, TLS_ENTRY_SIZE);

    if (forwarding_finish(is_outer, table)) {
        cprof_hook_heap_allocate(table, size, caller);
        cprof_hook_heap_measure(table);
    }
    return table;
}

// If the product overflows, there is no block.
WRAPPER void *calloc(size_t count, size_t size)
{
    if (UNLIKELY(is_loader(__builtin_return_address(0))) && size == TLS_ENTRY_SIZE &&
        count >= FEWEST_TLS_ENTRIES + own_tls_modules && setup.is_glibc)
        return allocate_tls_table(count, &CALLER());
    return forwarding_is_possible() ? FORWARD(count * size, FOR_CALLER(__builtin_return_address(0),
                                                                       next.calloc(count, size)))
                                    : NULL;
}

WRAPPER void *memalign(size_t alignment, size_t size)
{
    return forwarding_is_possible() ? FORWARD(size, next.memalign(alignment, size)) : NULL;
}

WRAPPER void *aligned_alloc(size_t alignment, size_t size)
{
    return forwarding_is_possible() ? FORWARD(size, next.aligned_alloc(alignment, size)) : NULL;
}

WRAPPER void *valloc(size_t size)
{
    return forwarding_is_possible() ? FORWARD(size, next.valloc(size)) : NULL;
}

// The program may use all of its last page.
WRAPPER void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize(), rounded = (size + page - 1) / page * page;

    return forwarding_is_possible() ? FORWARD(rounded, next.pvalloc(size)) : NULL;
}

WRAPPER int posix_memalign(void **result, size_t alignment, size_t size)
{
    int error = ENOMEM;

    if (forwarding_is_possible())
        FORWARD(size, (error = next.posix_memalign(result, alignment, size)) ? NULL : *result);
    return error;
}

static void *resize(void *old, size_t size, const struct caller *caller)
{
    struct heap_move move;

    if (!forwarding_is_possible())
        return NULL;
    bool is_outer = forwarding_begin(size), was_releasing = forwarding.is_releasing;

    cprof_hook_heap_begin_move(&move, old, is_outer && !was_releasing);
    forwarding.is_releasing = true;
    void *block = FOR_CALLER(caller->return_address, next.realloc(old, size));

    forwarding.is_releasing = was_releasing;
    cprof_hook_heap_end_move(&move, forwarding_finish(is_outer, block) ? block : NULL, size,
                             block == NULL && size != 0, caller);
    return block;
}

WRAPPER void *realloc(void *old, size_t size)
{
    struct caller caller = CALLER();

    return resize(old, size, &caller);
}

// libc's own calls realloc, whoever's that is.
WRAPPER void *reallocarray(void *old, size_t count, size_t size)
{
    struct caller caller = CALLER();
    size_t total;

    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return setup.rival != NULL ? realloc(old, total) : resize(old, total, &caller);
}

WRAPPER void free(void *block)
{
    if (forwarding_is_possible()) {
        forwarding_note_free(block, !forwarding.is_releasing);
        next.free(block);
    }
}

WRAPPER size_t malloc_usable_size(void *block)
{
    if (!forwarding_is_possible())
        return 0;
    cprof_hook_heap_measure(block);
    return next.malloc_usable_size(block);
}

// libc's call malloc, but AddressSanitizer's and some allocators' do not.
static bool may_copy_without_malloc(void)
{
    return !setup.is_glibc && setup.rival == NULL;
}

WRAPPER char *strdup(const char *text)
{
    if (!forwarding_is_possible())
        return NULL;
    if (!may_copy_without_malloc())
        return next.strdup(text);
    size_t size = strlen(text) + 1;

    return FORWARD(size, next.strdup(text));
}

WRAPPER char *strndup(const char *text, size_t most)
{
    if (!forwarding_is_possible())
        return NULL;
    if (!may_copy_without_malloc())
        return next.strndup(text, most);
    size_t size = strnlen(text, most) + 1;

    return FORWARD(size, next.strndup(text, most));
}

// These two are only hints to the allocator, which may not have them.
WRAPPER void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

WRAPPER void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}
