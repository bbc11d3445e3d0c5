#include "analyzer/base/array.h"

#include "analyzer/base/memory.h"

void *array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : 4;

    *capacity = wanted > doubled ? wanted : doubled;
    return memory_resize(items, *capacity, item_size);
}
