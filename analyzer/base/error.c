#include "analyzer/base/error.h"

#include <stdlib.h>

bool error_set(struct error *error, const char *format, ...)
{
    char *previous = error->message; // it may be among the arguments
    va_list arguments;

    va_start(arguments, format);
    error->message = memory_format_list(format, arguments);
    va_end(arguments);
    free(previous);
    return false;
}

bool error_suggest(struct error *error, const char *prefix, const char *name)
{
    return name && error_set(error, "%s Did you mean '%s%s'?", error->message, prefix, name);
}

void error_free(struct error *error)
{
    free(error->message);
    error->message = NULL;
}
