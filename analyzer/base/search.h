// Binary search.
#ifndef CPROF_BASE_SEARCH_H
#define CPROF_BASE_SEARCH_H

#include <stddef.h>

// How many of `count` items pass `test`, where all that do come first. `test` is an expression of
// `item`, which points to one: count_leading(rows, count, item->line < 7).
#define count_leading(items, count, test)                                                          \
    ({                                                                                             \
        size_t low = 0, high = (count);                                                            \
        while (low < high) {                                                                       \
            size_t middle = low + (high - low) / 2;                                                \
            __typeof__(&(items)[0]) item = &(items)[middle];                                       \
            if (test)                                                                              \
                low = middle + 1;                                                                  \
            else                                                                                   \
                high = middle;                                                                     \
        }                                                                                          \
        low;                                                                                       \
    })

#endif
