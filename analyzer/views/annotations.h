// What each function spent on each of its source lines.
//
// What happens in inlined code is on the line that reports show for its site, and also on its outer
// lines: those further out in its chain that are the user's, and the function's own.
#ifndef CPROF_VIEWS_ANNOTATIONS_H
#define CPROF_VIEWS_ANNOTATIONS_H

#include "analyzer/views/functions.h"

// Values are of one metric.
struct annotation {
    uint32_t function;    // its row in the function table
    struct source source; // has a file
    int64_t self;         // found on this line, or in code that was inlined at it
    int64_t inlined;      // the same for a line that was inlined at another of the function's
    int64_t calls;        // made from this line
    int64_t callees;      // the total of those calls, and of those that code inlined here makes
    bool lacks_calls;     // `calls` is a lower bound
    const struct function *low_callee; // one that makes `callees` a lower bound, or NULL
};

static inline int64_t annotation_value(const struct annotation *row)
{
    return amount_sum(amount_sum(row->self, row->inlined), row->callees);
}

struct annotations {
    ARRAY(struct annotation) rows; // in order of function, file and line
};

// The caller frees the array.
struct annotations annotations_of(const struct profile *profile,
                                  const struct function_table *functions, uint32_t metric);

// Only what lines have as outer lines, and so no calls.
struct annotations outer_annotations_of(const struct profile *profile,
                                        const struct function_table *functions, uint32_t metric);

#endif
