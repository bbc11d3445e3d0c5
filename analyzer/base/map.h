// A hash map from a pair of integers to an index, usually into an array. A zeroed map is empty.
#ifndef CPROF_BASE_MAP_H
#define CPROF_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

#define MAP_ABSENT UINT32_MAX

struct map {
    struct map_entry *entries;
    size_t count;
    size_t capacity;
};

// The key's value, or MAP_ABSENT.
uint32_t map_find(const struct map *map, uint64_t first, uint64_t second);

// Where the key's value is kept, until the next call of this. A new key's is MAP_ABSENT.
uint32_t *map_slot(struct map *map, uint64_t first, uint64_t second);

// Numbers keys from 0, in the order in which they are first given. For a map with no other use.
static inline uint32_t map_number(struct map *map, uint64_t first, uint64_t second)
{
    uint32_t *slot = map_slot(map, first, second);

    return *slot != MAP_ABSENT ? *slot : (*slot = map->count - 1);
}

// For a map that indexes `array`: the index of the key's item. A new key gets the last argument,
// appended; that is not evaluated otherwise, and must not use the map.
#define map_find_or_append(map, first, second, array, ...)                                         \
    ({                                                                                             \
        uint32_t *item_slot = map_slot(map, first, second);                                        \
        *item_slot != MAP_ABSENT ? *item_slot : (*item_slot = array_append(array, __VA_ARGS__));   \
    })

// Makes room for `count` keys in all, to spare the map from growing in steps.
void map_reserve(struct map *map, size_t count);

void map_free(struct map *map);

// Two 32-bit values as one half of a key.
static inline uint64_t map_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}

#endif
