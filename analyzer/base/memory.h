// Allocation that never returns NULL. Release what it returns with free().
#ifndef CPROF_BASE_MEMORY_H
#define CPROF_BASE_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

// `handler` is called when memory runs out, and must not return. Without one, the process aborts.
void memory_on_exhaustion(void (*handler)(void));

// Zeroed room for `count` items.
void *memory_allocate(size_t count, size_t item_size) __attribute__((returns_nonnull));

// Like realloc: added room is not zeroed.
void *memory_resize(void *memory, size_t count, size_t item_size) __attribute__((returns_nonnull));

char *memory_copy_string(const char *string);
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *memory_format_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

#endif
