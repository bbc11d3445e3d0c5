#include "analyzer/base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *memory_allocate(size_t count, size_t item_size)
{
    return required(calloc(count ? count : 1, item_size));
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
