// What failed, where, and the way out. A zeroed error holds nothing.
#ifndef CPROF_BASE_ERROR_H
#define CPROF_BASE_ERROR_H

#include "analyzer/base/memory.h"

#include <stdbool.h>

struct error {
    char *message; // may hold raw names: whoever prints it escapes it
};

// Always false, so that a function can fail with `return error_set(...)`.
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

// Adds "Did you mean '--view'?" to the message, unless `name` is NULL. Always false.
bool error_suggest(struct error *error, const char *prefix, const char *name);

void error_free(struct error *error);

#endif
