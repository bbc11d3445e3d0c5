// Arrays that grow. A zeroed one is empty, and growing moves the items.
//
//     ARRAY(struct row) rows = {0};
//     array_append(&rows, (struct row){.line = 3});
//     array_free(&rows);
#ifndef CPROF_BASE_ARRAY_H
#define CPROF_BASE_ARRAY_H

#include <stddef.h>
#include <stdlib.h>

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

// Makes room for `wanted` items in all.
#define array_reserve(array, wanted)                                                               \
    ((wanted) <= (array)->capacity                                                                 \
         ? (void)0                                                                                 \
         : (void)((array)->items = array_grow((array)->items, &(array)->capacity, (wanted),        \
                                              sizeof *(array)->items)))

// Adds an item and gives its index. The item may be read from the array itself.
#define array_append(array, ...)                                                                   \
    ({                                                                                             \
        __typeof__(*(array)->items) appended_item = (__VA_ARGS__);                                 \
        array_reserve(array, (array)->count + 1);                                                  \
        (array)->items[(array)->count] = appended_item;                                            \
        (array)->count++;                                                                          \
    })

#define array_last(array) ((array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

// `compare` gets `context` as its third argument.
#define array_sort_with(array, compare, context)                                                   \
    ((array)->count > 1                                                                            \
         ? qsort_r((array)->items, (array)->count, sizeof *(array)->items, compare, context)       \
         : (void)0)

#define array_free(array)                                                                          \
    (free((array)->items), (array)->items = NULL, (void)((array)->count = (array)->capacity = 0))

// Frees `to`, and leaves `from` empty. They hold the same type.
#define array_move(to, from)                                                                       \
    (free((to)->items), (to)->items = (from)->items, (to)->count = (from)->count,                  \
     (to)->capacity = (from)->capacity, (from)->items = NULL,                                      \
     (void)((from)->count = (from)->capacity = 0))

// Points `item` at each item in turn. The array must not grow meanwhile. The addition drops the
// `const` that a const array gives its pointer.
#define array_each(item, array)                                                                    \
    for (__typeof__((array)->items + 0) item = (array)->items;                                     \
         item && item < (array)->items + (array)->count; item++)

// -1, 0 or 1, for the functions that array_sort takes.
#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

#endif
