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

void error_free(struct error *error)
{
    free(error->message);
    error->message = NULL;
}
