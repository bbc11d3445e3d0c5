// Shortens C++ and Rust names together, so that each keeps what tells it from the others.
#ifndef CPROF_BASE_NAME_DIFFERENCES_H
#define CPROF_BASE_NAME_DIFFERENCES_H

#include "analyzer/base/intern.h"
#include "analyzer/base/writer.h"

// In both functions, `names` are interned in `pool`, and are replaced by others that are. Names
// that differ still do afterwards, and equal ones stay equal.

// Leaves out template arguments, but for those that make the difference: "std::map<.., Row>::find".
void keep_differing_arguments(struct string_pool *pool, const char **names, size_t count);

// Rewrites each name by `shorten`, unless it would then equal another.
void shorten_if_distinct(struct string_pool *pool, const char **names, size_t count,
                         void (*shorten)(struct writer *writer, const char *name));

#endif
