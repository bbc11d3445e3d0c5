#include "analyzer/symbols/target_clones.h"

#include <string.h>

#include "analyzer/base/intern.h"

#define RESOLVER ".resolver"

// What comes between the function's name and the suffixes that any symbol may have.
static bool has_infix(const struct table_entry *entry, size_t length, const char *infix)
{
    return entry->parts.base_length == length + strlen(infix) &&
           memcmp(entry->name + length, infix, strlen(infix)) == 0;
}

// OpenMP's regions, `sum._omp_fn.0`, are functions of their own.
static bool may_be_version(const struct table_entry *entry, size_t length)
{
    return length < entry->parts.base_length && !entry->indirect && !entry->imported &&
           !has_infix(entry, length, RESOLVER) && !has_infix(entry, length, ".ifunc") &&
           !strstr(entry->name + length, "._");
}

void target_clones_join(struct symbol_table *table)
{
    struct string_pool names = {0};
    struct map resolvers = {0}; // by name and file, and by name alone
    struct table_entry *entries = table->entries.items;
    for (uint32_t i = 0; i < table->entries.count; i++) {
        size_t length = strcspn(entries[i].name, ".");
        if (has_infix(&entries[i], length, RESOLVER) && !entries[i].parts.is_clone) {
            uintptr_t name = (uintptr_t)intern_bytes(&names, entries[i].name, length);
            *map_slot(&resolvers, name, entries[i].source_file) = i;
            *map_slot(&resolvers, name, UINT64_MAX) = i;
        }
    }
    for (uint32_t i = 0; resolvers.count > 0 && i < table->entries.count; i++) {
        size_t length = strcspn(entries[i].name, ".");
        if (!may_be_version(&entries[i], length))
            continue;
        uintptr_t name = (uintptr_t)intern_bytes(&names, entries[i].name, length);
        uint32_t resolver = map_find(&resolvers, name, entries[i].source_file);
        resolver = resolver != MAP_ABSENT ? resolver : map_find(&resolvers, name, 0);
        resolver = resolver != MAP_ABSENT ? resolver : map_find(&resolvers, name, UINT64_MAX);
        if (resolver == MAP_ABSENT)
            continue;
        entries[i].parts.base_length = length;
        if (entries[i].parts.is_clone || entries[i].preferred != i)
            continue;
        uint32_t *first = map_slot(&table->versions, entries[resolver].address, 0);
        *first = *first != MAP_ABSENT ? *first : i;
        entries[i].first_version = *first;
    }
    map_free(&resolvers);
    string_pool_free(&names);
}

const struct table_entry *target_clones_of(const struct symbol_table *table, uint64_t address)
{
    uint32_t first = map_find(&table->versions, address, 0);
    return first == MAP_ABSENT ? NULL : &table->entries.items[first];
}
