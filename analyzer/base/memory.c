#include "analyzer/base/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE_SIZE = 2 << 20 };

static void (*exhaustion_handler)(void);

void memory_on_exhaustion(void (*handler)(void))
{
    exhaustion_handler = handler;
}

static void *required(void *memory)
{
    if (memory)
        return memory;
    if (exhaustion_handler)
        exhaustion_handler();
    abort();
}

// Large tables are used all over, and with small pages a third of the time goes to page faults and
// misses in the TLB. It is only advice, so failure does not matter.
static void prefer_huge_pages(char *memory, size_t size)
{
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE_SIZE;

    if (size >= skipped + HUGE_PAGE_SIZE)
        madvise(memory + skipped, (size - skipped) / HUGE_PAGE_SIZE * HUGE_PAGE_SIZE,
                MADV_HUGEPAGE);
}

void *memory_allocate(size_t count, size_t item_size)
{
    void *memory = required(calloc(count ? count : 1, item_size));

    prefer_huge_pages(memory, count * item_size);
    return memory;
}

void *memory_resize(void *memory, size_t count, size_t item_size)
{
    return required(reallocarray(memory, count ? count : 1, item_size));
}

char *memory_copy_string(const char *string)
{
    return required(strdup(string));
}

char *memory_format_list(const char *format, va_list arguments)
{
    char *text;

    return required(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    return text;
}
