// Which lines a function's text covers. Debug information says only where it is defined.
#ifndef CPROF_VIEWS_SOURCE_EXTENT_H
#define CPROF_VIEWS_SOURCE_EXTENT_H

#include "analyzer/views/source_text.h"

// Both ends are in it.
struct line_range {
    int64_t first, last;
};

// Of the function that is defined on `line`. It is just that line if the text lacks it.
struct line_range source_extent(const struct source_text *text, uint32_t line);

#endif
