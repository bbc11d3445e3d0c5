// The malloc family.
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hooks/heap/forwarding.h"

EXPORT void cprof_hook_heap_linked(void);
EXPORT void free_sized(void *block, size_t size);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size);

THREAD_LOCAL struct passing passing;
bool passing_is_prepared;

static struct {
    __typeof__(malloc) *malloc, *valloc, *pvalloc;
    __typeof__(calloc) *calloc, *memalign, *aligned_alloc;
    __typeof__(posix_memalign) *posix_memalign;
    __typeof__(realloc) *realloc;
    __typeof__(free) *free;
    __typeof__(malloc_usable_size) *malloc_usable_size;
    __typeof__(strdup) *strdup;
    __typeof__(strndup) *strndup;
} next;

static struct heap_setup setup;

// LeakSanitizer keeps quiet about the blocks that the loader asks for. It knows them by malloc's
// caller, which is now a wrapper, so it has to be told.
extern EXPORT void __lsan_disable(void) __attribute__((weak));
extern EXPORT void __lsan_enable(void) __attribute__((weak));
static struct code_range loader; // empty without the sanitizer

#define FOR_CALLER(return_address, request)                                                        \
    ({                                                                                             \
        bool is_loader =                                                                           \
            __builtin_expect((uintptr_t)(return_address)-loader.start < loader.size, false);       \
                                                                                                   \
        if (is_loader)                                                                             \
            __lsan_disable();                                                                      \
        void *answer = (request);                                                                  \
                                                                                                   \
        if (is_loader)                                                                             \
            __lsan_enable();                                                                       \
        answer;                                                                                    \
    })

static bool is_in_libc(void *function)
{
    Dl_info libc, other;

    return dladdr(lookup_next("gnu_get_libc_version"), &libc) && dladdr(function, &other) &&
           libc.dli_fbase == other.dli_fbase;
}

// A program's PLT slot may stand for malloc without being one.
static const char *find_rival(void)
{
    const ElfW(Sym) *symbol = NULL;
    Dl_info first, own;

    if (!dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) ||
        !dladdr(&setup, &own) || first.dli_fbase == own.dli_fbase || symbol == NULL ||
        symbol->st_shndx == SHN_UNDEF)
        return NULL;
    return first.dli_fname;
}

// All at the first call. A later one may come from within dlsym, as it frees its last error, and
// dlsym cannot be entered again there.
static void find_next_allocator(void)
{
    setup.first_break = (uintptr_t)__sbrk(0);
    next.malloc = lookup_next("malloc");
    next.valloc = lookup_next("valloc");
    next.pvalloc = lookup_next("pvalloc");
    next.calloc = lookup_next("calloc");
    next.memalign = lookup_next("memalign");
    next.aligned_alloc = lookup_next("aligned_alloc");
    next.posix_memalign = lookup_next("posix_memalign");
    next.realloc = lookup_next("realloc");
    next.malloc_usable_size = lookup_next("malloc_usable_size");
    next.strdup = lookup_next("strdup");
    next.strndup = lookup_next("strndup");
    next.free = lookup_next("free");
    operators_prepare();
    mapping_prepare();
    setup.malloc = (uintptr_t)next.malloc;
    setup.wrappers = (uintptr_t)&setup;
    setup.is_glibc = is_in_libc(next.malloc);
    setup.exit = (uintptr_t)lookup_next("exit");
    setup.rival = find_rival();
    if (__lsan_disable != NULL && __lsan_enable != NULL && setup.rival == NULL)
        loader = lookup_segment(_r_debug.r_brk);
}

static void start(void)
{
    passing_is_prepared = true;
    cprof_hook_heap_start(&setup);
}

// There is one thread yet: to start another, libc allocates.
bool passing_prepare(void)
{
    static bool is_finding;

    if (is_finding)
        return false;
    if (next.free == NULL) {
        int saved_errno = errno;

        is_finding = true;
        find_next_allocator();
        is_finding = false;
        errno = saved_errno;
    }
    if (libc_is_ready())
        start();
    return true;
}

__attribute__((constructor)) void cprof_hook_heap_linked(void)
{
    if (passing_is_possible() && !passing_is_prepared) // the environment may have been cleared
        start();
}

WRAPPER void *malloc(size_t size)
{
    return passing_is_possible()
               ? PASS_ON(size, FOR_CALLER(__builtin_return_address(0), next.malloc(size)))
               : NULL;
}

// If the product overflows, there is no block.
WRAPPER void *calloc(size_t count, size_t size)
{
    return passing_is_possible() ? PASS_ON(count * size, FOR_CALLER(__builtin_return_address(0),
                                                                    next.calloc(count, size)))
                                 : NULL;
}

WRAPPER void *memalign(size_t alignment, size_t size)
{
    return passing_is_possible() ? PASS_ON(size, next.memalign(alignment, size)) : NULL;
}

WRAPPER void *aligned_alloc(size_t alignment, size_t size)
{
    return passing_is_possible() ? PASS_ON(size, next.aligned_alloc(alignment, size)) : NULL;
}

WRAPPER void *valloc(size_t size)
{
    return passing_is_possible() ? PASS_ON(size, next.valloc(size)) : NULL;
}

// The program may use all of its last page.
WRAPPER void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize(), rounded = (size + page - 1) / page * page;

    return passing_is_possible() ? PASS_ON(rounded, next.pvalloc(size)) : NULL;
}

WRAPPER int posix_memalign(void **result, size_t alignment, size_t size)
{
    int error = ENOMEM;

    if (passing_is_possible())
        PASS_ON(size, (error = next.posix_memalign(result, alignment, size)) ? NULL : *result);
    return error;
}

static void *resize(void *old, size_t size, const struct caller *caller)
{
    struct heap_move move;

    if (!passing_is_possible())
        return NULL;
    bool is_outer = passing_begin(size), was_releasing = passing.is_releasing;

    cprof_hook_heap_begin_move(&move, old, is_outer && !was_releasing);
    passing.is_releasing = true;
    void *block = FOR_CALLER(caller->return_address, next.realloc(old, size));

    passing.is_releasing = was_releasing;
    cprof_hook_heap_end_move(&move, passing_finish(is_outer, block) ? block : NULL, size,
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
    if (passing_is_possible()) {
        passing_note_free(block, !passing.is_releasing);
        next.free(block);
    }
}

WRAPPER size_t malloc_usable_size(void *block)
{
    if (!passing_is_possible())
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
    if (!passing_is_possible())
        return NULL;
    if (!may_copy_without_malloc())
        return next.strdup(text);
    size_t size = strlen(text) + 1;

    return PASS_ON(size, next.strdup(text));
}

WRAPPER char *strndup(const char *text, size_t most)
{
    if (!passing_is_possible())
        return NULL;
    if (!may_copy_without_malloc())
        return next.strndup(text, most);
    size_t size = strnlen(text, most) + 1;

    return PASS_ON(size, next.strndup(text, most));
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
