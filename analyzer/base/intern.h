// One lasting copy of each string, so that equal strings have equal pointers and can be keys of a
// map. A zeroed pool is empty.
#ifndef CPROF_BASE_INTERN_H
#define CPROF_BASE_INTERN_H

#include "analyzer/base/arena.h"
#include "analyzer/base/array.h"
#include "analyzer/base/map.h"

struct string_pool {
    struct arena arena;
    struct map index;
    ARRAY(const char *) strings;
};

// NULL gives NULL.
const char *intern(struct string_pool *pool, const char *string);

// NULL if the pool lacks it.
const char *intern_find(const struct string_pool *pool, const char *string);

// The string of `size` bytes, or of those before a NUL among them.
const char *intern_bytes(struct string_pool *pool, const char *bytes, size_t size);

const char *intern_format(struct string_pool *pool, const char *format, ...) PRINTF_LIKE(2, 3);
void string_pool_free(struct string_pool *pool);

#endif
