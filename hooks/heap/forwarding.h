// Passes a request on to the next allocator, so that it is counted once: operator new calls malloc,
// and one allocator's calloc calls its malloc, each through the wrappers again.
//
// An exception or a jump may leave the next allocator, and a new-handler may allocate within it. So
// there is no depth to count: only the very next request is taken for part of the outer one, and
// only if it comes from deeper in the stack.
#ifndef CPROF_HEAP_FORWARDING_H
#define CPROF_HEAP_FORWARDING_H

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hooks/wrap/lookup.h"
#include "runtime/probes/entries.h"

// libc's other name for sbrk.
extern void *__sbrk(intptr_t increment);

extern EXPORT void __lsan_disable(void) __attribute__((weak));
extern EXPORT void __lsan_enable(void) __attribute__((weak));

#define EACH_LIBC_FUNCTION(form)                                                                   \
    form(malloc) form(valloc) form(pvalloc) form(calloc) form(memalign) form(aligned_alloc)        \
        form(posix_memalign) form(realloc) form(malloc_usable_size) form(strdup) form(strndup)     \
            form(free) form(mmap) form(munmap) form(mremap) form(sbrk) form(pthread_attr_setstack)

#define EACH_NEW(plain, aligned)                                                                   \
    plain(_Znwm) plain(_Znam) plain(_ZnwmRKSt9nothrow_t) plain(_ZnamRKSt9nothrow_t)                \
        aligned(_ZnwmSt11align_val_t) aligned(_ZnamSt11align_val_t)                                \
            aligned(_ZnwmSt11align_val_tRKSt9nothrow_t)                                            \
                aligned(_ZnamSt11align_val_tRKSt9nothrow_t)

#define EACH_DELETE(form)                                                                          \
    form(_ZdlPv) form(_ZdaPv) form(_ZdlPvm) form(_ZdaPvm) form(_ZdlPvRKSt9nothrow_t)               \
        form(_ZdaPvRKSt9nothrow_t) form(_ZdlPvSt11align_val_t) form(_ZdaPvSt11align_val_t)         \
            form(_ZdlPvmSt11align_val_t) form(_ZdaPvmSt11align_val_t)                              \
                form(_ZdlPvSt11align_val_tRKSt9nothrow_t)                                          \
                    form(_ZdaPvSt11align_val_tRKSt9nothrow_t)

typedef void *new_operator(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_operator(void *block, uintptr_t second, uintptr_t third);

#define LIBC_MEMBER(name) __typeof__(name) *name;
#define NEW_MEMBER(name) new_operator *name;
#define DELETE_MEMBER(name) delete_operator *name;

struct next_allocator {
    EACH_LIBC_FUNCTION(LIBC_MEMBER)
    EACH_NEW(NEW_MEMBER, NEW_MEMBER)
    EACH_DELETE(DELETE_MEMBER)
};

struct code_range {
    uintptr_t start, size;
};

#pragma GCC visibility push(hidden)

// Addresses are inverted, or the scan at exit would take them for the program's pointers.
struct forwarding {
    size_t asked;      // one more than the size of the request that is being passed on, or 0
    uintptr_t frame;   // of the wrapper that passes it on
    uintptr_t counted; // the last block that was, while it lives
    uintptr_t deleted; // the block that operator delete is passing on
    bool is_releasing; // within that or realloc, which may free blocks that were never counted
};

extern struct next_allocator next;
extern struct heap_setup setup;
extern struct code_range loader; // its code
extern bool has_leak_sanitizer;
extern unsigned own_tls_modules; // cprof's libraries, which all have thread-local storage
extern THREAD_LOCAL struct forwarding forwarding;
extern bool forwarding_is_prepared;

// Finds the next allocator, and starts the probe if it can. False while the finding itself asks for
// memory, which it can do without.
bool forwarding_prepare(void);

#pragma GCC visibility pop

static inline bool forwarding_is_possible(void)
{
    return LIKELY(forwarding_is_prepared) || forwarding_prepare();
}

// Returns whether the request is the program's own.
__attribute__((always_inline)) static inline bool forwarding_begin(size_t size)
{
    uintptr_t frame = (uintptr_t)__builtin_dwarf_cfa();
    bool is_outer =
        forwarding.asked == 0 || size < forwarding.asked - 1 || frame >= ~forwarding.frame;

    forwarding.asked = size + 1;
    forwarding.frame = ~frame;
    forwarding.counted = forwarding.deleted = 0;
    return is_outer;
}

// Returns whether the block is to be counted now.
static inline bool forwarding_finish(bool is_outer, const void *block)
{
    forwarding.asked = 0;
    if (!is_outer || block == NULL || forwarding.counted == ~(uintptr_t)block)
        return false;
    forwarding.counted = ~(uintptr_t)block;
    return true;
}

// Only in a wrapper. `request` gives a block of `size` bytes, or NULL.
#define FORWARD(size, request)                                                                     \
    ({                                                                                             \
        bool is_outer = forwarding_begin(size);                                                    \
        void *given = (request);                                                                   \
                                                                                                   \
        if (forwarding_finish(is_outer, given)) {                                                  \
            struct caller caller = CALLER();                                                       \
                                                                                                   \
            cprof_hook_heap_allocate(given, size, &caller);                                        \
        }                                                                                          \
        given;                                                                                     \
    })

static inline void forwarding_note_free(const void *block, bool must_be_known)
{
    forwarding.counted = 0;
    if (block != NULL && forwarding.deleted != ~(uintptr_t)block)
        cprof_hook_heap_free(block, must_be_known);
}

#endif
