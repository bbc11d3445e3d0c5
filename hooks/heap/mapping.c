// The ways in which a program takes memory from the system itself.
//
// An allocator may call these with its lock held, so they never look anything up: until the next
// functions are known, they go straight to the kernel.
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/heap/forwarding.h"

static size_t in_pages(size_t size)
{
    size_t page = (size_t)getpagesize();

    return (size + page - 1) / page * page;
}

// What is mapped while a request is being passed on is for the wrappers' own blocks.
static void note_mapped(const void *start, size_t size, uintptr_t code)
{
    if (forwarding.asked == 0)
        cprof_hook_heap_map((uintptr_t)start, size, code);
}

WRAPPER void *mmap(void *place, size_t size, int rights, int flags, int descriptor, off_t offset)
{
    void *start = next.mmap != NULL ? next.mmap(place, size, rights, flags, descriptor, offset)
                                    : (void *)syscall(SYS_mmap, place, size, (long)rights,
                                                      (long)flags, (long)descriptor, offset);

    if (start == MAP_FAILED)
        return start;
    if (flags & MAP_ANONYMOUS && !(flags & (MAP_STACK | MAP_GROWSDOWN)))
        note_mapped(start, in_pages(size), (uintptr_t)__builtin_return_address(0));
    else if (flags & MAP_FIXED)
        cprof_hook_heap_unmap((uintptr_t)start, in_pages(size));
    return start;
}

EXPORT __typeof__(mmap64) mmap64 __attribute__((alias("mmap")));

WRAPPER int munmap(void *start, size_t size)
{
    cprof_hook_heap_unmap((uintptr_t)start, in_pages(size));
    return next.munmap != NULL ? next.munmap(start, size) : (int)syscall(SYS_munmap, start, size);
}

// The last argument is passed on whether or not the flags call for it.
WRAPPER void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    uintptr_t code = cprof_hook_heap_unmap((uintptr_t)old, in_pages(old_size));
    va_list rest;

    va_start(rest, flags);
    void *place = va_arg(rest, void *);

    va_end(rest);
    void *start = next.mremap != NULL
                      ? next.mremap(old, old_size, size, flags, place)
                      : (void *)syscall(SYS_mremap, old, old_size, size, (long)flags, place);

    if (code != 0 && start != MAP_FAILED)
        note_mapped(start, in_pages(size), code);
    else if (code != 0)
        note_mapped(old, in_pages(old_size), code);
    return start;
}

// A thread's stack is no heap, though the program may have mapped it without MAP_STACK.
WRAPPER int pthread_attr_setstack(pthread_attr_t *attributes, void *start, size_t size)
{
    forwarding_is_possible();
    cprof_hook_heap_unmap((uintptr_t)start, size);
    return next.pthread_attr_setstack(attributes, start, size);
}

static void *move_break(intptr_t increment, uintptr_t code)
{
    if (increment < 0)
        cprof_hook_heap_unmap((uintptr_t)__sbrk(0) + increment, -(size_t)increment);
    void *start = next.sbrk != NULL ? next.sbrk(increment) : __sbrk(increment);

    if (increment > 0 && (intptr_t)start != -1)
        note_mapped(start, (size_t)increment, code);
    return start;
}

WRAPPER void *sbrk(intptr_t increment)
{
    return move_break(increment, (uintptr_t)__builtin_return_address(0));
}

WRAPPER int brk(void *end)
{
    intptr_t increment = (intptr_t)((uintptr_t)end - (uintptr_t)__sbrk(0));

    return (intptr_t)move_break(increment, (uintptr_t)__builtin_return_address(0)) == -1 ? -1 : 0;
}
