#include "analyzer/symbols/thunks.h"

#include <string.h>

#include "analyzer/symbols/code.h"
#include "thunk_symbol.h"

char *thunk_function_symbol(struct binary *binary, const struct table_entry *thunk)
{
    const char *target = thunk_target(thunk->name);
    return arena_format(binary->arena, "_Z%.*s", (int)strcspn(target, ".@"), target);
}

// Local classes of one name are told apart by their file or, under LTO, by their suffix.
static int likeness(const struct table_entry *thunk, const struct table_entry *other)
{
    bool same_suffix =
        strcmp(thunk->name + thunk->parts.base_length, other->name + other->parts.base_length) == 0;
    return 2 * (thunk->source_file == other->source_file) + same_suffix;
}

static const struct table_entry *likest_named(struct symbol_table *table, const char *symbol,
                                              const struct table_entry *thunk)
{
    const struct table_entry *best = NULL, *other = NULL;
    for (int tried = 0; tried < NAMESAKE_LIMIT &&
                        (other = symbol_table_named(table, symbol, strlen(symbol), other));
         tried++) {
        if (!other->imported && !other->is_thunk &&
            (!best || likeness(thunk, other) > likeness(thunk, best)))
            best = other;
    }
    return best ? &table->entries.items[best->preferred] : NULL;
}

const struct table_entry *thunk_function(struct binary *binary, const struct table_entry *thunk)
{
    char *symbol = thunk_function_symbol(binary, thunk);
    const struct table_entry *function = likest_named(&binary->table, symbol, thunk);
    char *ending = symbol + strlen(symbol) - strlen("D1Ev");
    // Where a complete destructor would equal the base destructor, clang keeps only the second.
    if (function || strlen(symbol) < strlen("_ZD1Ev") || strcmp(ending, "D1Ev") != 0)
        return function;
    ending[1] = '2';
    return likest_named(&binary->table, symbol, thunk);
}

struct relay {
    struct binary *binary;
    const struct table_entry *function;
};

// It may be reached by an alias, as a clone, or through another thunk.
static bool is_its_function(const void *context, const char *symbol)
{
    const struct relay *relay = context;
    struct symbol_table *table = &relay->binary->table;
    size_t length = split_suffixes(symbol).base_length;
    const struct table_entry *entry = NULL;
    for (int tried = 0;
         tried < NAMESAKE_LIMIT && (entry = symbol_table_named(table, symbol, length, entry));
         tried++) {
        if (entry->address == relay->function->address ||
            (entry->is_thunk && thunk_function(relay->binary, entry) == relay->function))
            return true;
    }
    return false;
}

// A copy of the function may call it too, but not before it branches, or it would never end.
static bool relays_to(struct binary *binary, const struct table_entry *thunk,
                      const struct table_entry *function)
{
    struct relay relay = {binary, function};
    return entry_calls(binary, thunk, (struct call_search){is_its_function, &relay, true});
}

bool binary_is_relay(struct binary *binary, uint64_t address)
{
    const struct table_entry *entry = symbol_table_at(&binary->table, address);
    if (!entry || !entry->is_thunk)
        return false;
    uint32_t *known = map_slot(&binary->relays, entry->address, 0);
    if (*known == MAP_ABSENT) {
        const struct table_entry *function = thunk_function(binary, entry);
        *known = function && relays_to(binary, entry, function);
    }
    return *known;
}

const struct table_entry *thunk_unhooked_copy(struct binary *binary,
                                              const struct table_entry *entry)
{
    if (!entry->is_thunk || entry->imported || entry->parts.is_clone)
        return NULL;
    const struct table_entry *function = thunk_function(binary, entry);
    bool is_copy = function && !relays_to(binary, entry, function) &&
                   !entry_has_hook(binary, entry) && entry_has_hook(binary, function);
    return is_copy ? function : NULL;
}
