// Open addressing with linear probing. The capacity is a power of two, at most 3/4 used.
#include "analyzer/base/map.h"

#include "analyzer/base/memory.h"

#include <stdbool.h>
#include <stdlib.h>

struct map_entry {
    uint64_t first;
    uint64_t second;
    uint32_t value;
    bool used;
};

static uint64_t mix(uint64_t word)
{
    word = (word ^ (word >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return word ^ (word >> 29);
}

static struct map_entry *probe(const struct map *map, uint64_t first, uint64_t second)
{
    for (size_t index = mix(mix(mix(first) + second));; index++) {
        struct map_entry *entry = &map->entries[index & (map->capacity - 1)];

        if (!entry->used || (entry->first == first && entry->second == second))
            return entry;
    }
}

void map_reserve(struct map *map, size_t count)
{
    if (count <= map->capacity / 4 * 3)
        return;

    struct map old = *map;

    map->capacity = 16;
    while (count > map->capacity / 4 * 3)
        map->capacity *= 2;
    map->entries = memory_allocate(map->capacity, sizeof *map->entries);
    for (size_t index = 0; index < old.capacity; index++) {
        const struct map_entry *entry = &old.entries[index];

        if (entry->used)
            *probe(map, entry->first, entry->second) = *entry;
    }
    free(old.entries);
}

uint32_t map_find(const struct map *map, uint64_t first, uint64_t second)
{
    if (map->count == 0)
        return MAP_ABSENT;

    const struct map_entry *entry = probe(map, first, second);

    return entry->used ? entry->value : MAP_ABSENT;
}

uint32_t *map_slot(struct map *map, uint64_t first, uint64_t second)
{
    map_reserve(map, map->count + 1);

    struct map_entry *entry = probe(map, first, second);

    if (!entry->used) {
        *entry = (struct map_entry){first, second, MAP_ABSENT, true};
        map->count++;
    }
    return &entry->value;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
