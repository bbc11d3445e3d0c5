// What each function spent on each of its source lines.
#ifndef CPROF_VIEWS_ANNOTATIONS_H
#define CPROF_VIEWS_ANNOTATIONS_H

#include "analyzer/views/functions.h"

// Values are of one metric.
struct annotation {
    uint32_t function;    // its row in the function table
    struct source source; // has a file
    int64_t self;         // found on this line, or in code that was inlined at it
    int64_t inlined;      // found on this line, which was inlined at another of the function's
    int64_t calls;        // made from this line
    int64_t callees;      // the total of those calls, and of uninstrumented code entered here
    bool lacks_calls;     // `calls` is a lower bound
};

struct annotations {
    ARRAY(struct annotation) rows; // in order of function, file and line
};

// The caller frees the array.
struct annotations annotations_of(const struct profile *profile,
                                  const struct function_table *functions, uint32_t metric);

#endif
