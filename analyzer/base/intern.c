#include "analyzer/base/intern.h"

#include <string.h>

// FNV-1a, on eight bytes at a time: the names of templates are long.
static uint64_t hash_bytes(const char *bytes, size_t size)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325), word;

    for (; size >= sizeof word; bytes += sizeof word, size -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x100000001b3);
        hash ^= hash >> 32; // or the high bytes would reach no others
    }
    for (size_t index = 0; index < size; index++)
        hash = (hash ^ (unsigned char)bytes[index]) * UINT64_C(0x100000001b3);
    return hash;
}

const char *intern_bytes(struct string_pool *pool, const char *bytes, size_t size)
{
    size = strnlen(bytes, size);

    uint64_t hash = hash_bytes(bytes, size);

    // Different strings of one hash differ in the key's second half.
    for (uint64_t attempt = 0;; attempt++) {
        uint32_t *slot = map_slot(&pool->index, hash, attempt);

        if (*slot == MAP_ABSENT)
            *slot = array_append(&pool->strings, arena_copy(&pool->arena, bytes, size));

        const char *string = pool->strings.items[*slot];

        if (strncmp(string, bytes, size) == 0 && string[size] == '\0')
            return string;
    }
}

const char *intern(struct string_pool *pool, const char *string)
{
    return string ? intern_bytes(pool, string, strlen(string)) : NULL;
}

const char *intern_find(const struct string_pool *pool, const char *string)
{
    uint64_t hash = hash_bytes(string, strlen(string)), attempt = 0;

    for (uint32_t index; (index = map_find(&pool->index, hash, attempt++)) != MAP_ABSENT;) {
        if (strcmp(pool->strings.items[index], string) == 0)
            return pool->strings.items[index];
    }
    return NULL;
}

const char *intern_format(struct string_pool *pool, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);

    const char *string = intern(pool, text);
    free(text);
    return string;
}

void string_pool_free(struct string_pool *pool)
{
    arena_free(&pool->arena);
    map_free(&pool->index);
    array_free(&pool->strings);
}
