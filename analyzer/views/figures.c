#include "analyzer/views/figures.h"

#include "analyzer/base/array.h"

#include <string.h>

static int64_t sort_value(const struct figures *figures, enum sort_key key)
{
    switch (key) {
    case SORT_TOTAL:
        return figures->total;
    case SORT_CALLS:
        return figures->calls;
    case SORT_MEAN:
        return figures->mean_ns;
    case SORT_MAX:
        return figures->max_ns;
    default:
        return figures->self;
    }
}

int figures_compare(const struct figures *left, const struct figures *right, enum sort_key key)
{
    int order = key == SORT_NAME ? strcmp(left->name, right->name)
                                 : COMPARE(sort_value(right, key), sort_value(left, key));

    return order
               ?: COMPARE(right->self, left->self)
               ?: COMPARE(right->total, left->total)
               ?: strcmp(left->name, right->name)
               ?: COMPARE(left->index, right->index);
}

static int compare_rows(const void *left, const void *right, void *key)
{
    return figures_compare(left, right, *(const enum sort_key *)key);
}

void figures_sort(void *rows, size_t count, size_t size, enum sort_key key, enum sort_key usual)
{
    if (count > 1)
        qsort_r(rows, count, size, compare_rows, key == SORT_DEFAULT ? &usual : &key);
}

int compare_sources(struct source left, struct source right)
{
    if (left.file == right.file)
        return COMPARE(left.line, right.line);
    return left.file && right.file ? strcmp(left.file, right.file) : left.file ? -1 : 1;
}
