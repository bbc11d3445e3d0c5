// An alias is only a symbol, whereas a folded function has a definition in DWARF. lld and mold keep
// its symbol and mark the definition as discarded. gold moves the definition to the code that it
// keeps, and drops the symbol if it is local.
#include "analyzer/symbols/folding.h"

#include <string.h>

#include "analyzer/base/intern.h"
#include "analyzer/base/names.h"
#include "analyzer/symbols/code.h"

struct definition {
    const char *symbol;
    uint32_t line;
    uint32_t next; // at the same address, or MAP_ABSENT
};

struct definitions {
    struct string_pool strings;
    struct map names;
    ARRAY(struct definition) placed;
    struct map by_address;
    struct map repeats; // by address and line, and symbol
};

struct name_list {
    ARRAY(struct readable_name) names;
};

// gcc gives a static C++ function no linkage name, and its own spelling of template arguments.
static const char *plain_key(struct definitions *definitions, const char *name)
{
    return intern_bytes(&definitions->strings, name, strcspn(name, "<"));
}

// Each unit that uses an inline function defines it again.
static void place(struct definitions *definitions, uint64_t address, struct definition definition)
{
    uint32_t *seen = map_slot(&definitions->repeats, address + ((uint64_t)definition.line << 40),
                              (uintptr_t)intern(&definitions->strings, definition.symbol));
    if (*seen != MAP_ABSENT)
        return;
    uint32_t *first = map_slot(&definitions->by_address, address, 0);
    definition.next = *first;
    *seen = *first = (uint32_t)array_append(&definitions->placed, definition);
}

static void add_definition(void *context, const struct declaration *function, uint64_t address)
{
    struct definitions *definitions = context;
    const char *symbol = function->symbol;
    if (!symbol)
        return;
    *map_slot(&definitions->names, (uintptr_t)plain_key(definitions, symbol), 0) = 0;
    if (address != 0)
        place(definitions, address, (struct definition){symbol, function->source.line, 0});
}

// This reads all the DWARF, so it is left until there is a doubt.
static struct definitions *definitions_of(struct binary *binary)
{
    if (!binary->definitions) {
        binary->definitions = memory_allocate(1, sizeof *binary->definitions);
        debug_info_visit_definitions(debug_info_of(binary), add_definition, binary->definitions);
    }
    return binary->definitions;
}

void folding_free(struct definitions *definitions)
{
    if (!definitions)
        return;
    string_pool_free(&definitions->strings);
    map_free(&definitions->names);
    array_free(&definitions->placed);
    map_free(&definitions->by_address);
    map_free(&definitions->repeats);
    free(definitions);
}

static bool is_defined(struct definitions *definitions, const char *name)
{
    return map_find(&definitions->names, (uintptr_t)plain_key(definitions, name), 0) != MAP_ABSENT;
}

// clang makes a destructor that adds nothing an alias of its base class's, with no definition.
static bool is_function(struct definitions *definitions, const char *symbol, const char *name)
{
    const char *own = last_scope(name);
    return *own == '~' || is_defined(definitions, symbol) || is_defined(definitions, own);
}

// The variants of a constructor or destructor have one signature.
static void add_name(struct name_list *list, struct readable_name name)
{
    array_each(known, &list->names) {
        if (strcmp(known->signature, name.signature) == 0)
            return;
    }
    array_append(&list->names, name);
}

// With no `definitions`, every symbol counts; a weak name in C, usually an alias, if `takes_weak`.
static struct name_list symbols_at(struct binary *binary, const struct table_entry *first,
                                   struct definitions *definitions, bool takes_weak)
{
    const struct table_entry *end = binary->table.entries.items + binary->table.entries.count;
    struct name_list list = {0};
    for (const struct table_entry *entry = first;
         entry < end && entry->address == first->address && entry - first < NAMESAKE_LIMIT;
         entry++) {
        if (entry->is_thunk || entry->indirect)
            continue;
        const char *symbol = arena_copy(binary->arena, entry->name, entry->parts.base_length);
        struct readable_name name = demangle(binary->arena, symbol);
        if (definitions ? is_function(definitions, symbol, name.name)
                        : takes_weak || !entry->weak || name.name != symbol)
            add_name(&list, name);
    }
    return list;
}

// Whether one of the first `count` names, not yet `taken`, is that of a definition's plain `name`.
static bool take_plain_name(struct definitions *definitions, const struct name_list *list,
                            bool *taken, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        const char *own = last_scope(list->names.items[i].name);
        if (!taken[i] && plain_key(definitions, own) == plain_key(definitions, name))
            return taken[i] = true;
    }
    return false;
}

static struct name_list definitions_at(struct binary *binary, const struct table_entry *entry)
{
    struct definitions *definitions = definitions_of(binary);
    struct name_list list = symbols_at(binary, entry, definitions, true);
    uint32_t index = map_find(&definitions->by_address, entry->address, 0);
    // A lone definition is that of the symbol, whatever it is called.
    if (index == MAP_ABSENT || definitions->placed.items[index].next == MAP_ABSENT)
        return list;
    size_t count = list.names.count;
    bool *taken = memory_allocate(count, sizeof *taken);
    for (int tried = 0; index != MAP_ABSENT && tried < NAMESAKE_LIMIT; tried++) {
        const struct definition *definition = &definitions->placed.items[index];
        if (!take_plain_name(definitions, &list, taken, count, definition->symbol))
            add_name(&list, demangle(binary->arena, definition->symbol));
        index = definition->next;
    }
    free(taken);
    return list;
}

static bool has_other_symbols(const struct symbol_table *table, const struct table_entry *entry)
{
    size_t length = entry->parts.base_length;
    for (const struct table_entry *other = entry + 1;
         other < table->entries.items + table->entries.count && other->address == entry->address;
         other++) {
        if (other->parts.base_length != length || memcmp(other->name, entry->name, length) != 0)
            return true;
    }
    return false;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct readable_name *)left)->signature,
                  ((const struct readable_name *)right)->signature);
}

// Overloads have one name, which is given once.
static const char *join(struct arena *arena, const struct name_list *list, bool in_full)
{
    struct writer text = {0};
    const char *previous = NULL;
    array_each(each, &list->names) {
        const char *part = in_full ? each->signature : each->name;
        if (previous && strcmp(previous, part) == 0)
            continue;
        write_format(&text, "%s%s", previous ? FOLDED_SEPARATOR : "", part);
        previous = part;
    }
    const char *joined = arena_copy_string(arena, writer_text(&text));
    writer_finish(&text);
    return joined;
}

bool folding_name(struct binary *binary, const struct table_entry *entry,
                  struct readable_name *names)
{
    const struct elf_file *file = binary->files.image ? binary->files.image : binary->files.debug;
    bool by_gold = elf_file_section(file, ".note.gnu.gold-version") != NULL;
    if ((!by_gold && !has_other_symbols(&binary->table, entry)) ||
        (binary_has_code(binary) && !entry_has_hook(binary, entry)))
        return false;

    bool is_described = debug_info_function(debug_info_of(binary), entry->address) != NULL;
    struct name_list list = symbols_at(binary, entry, NULL, is_described);
    if (is_described && (by_gold || list.names.count > 1)) {
        array_free(&list.names);
        list = definitions_at(binary, entry);
    }
    bool is_folded = list.names.count > 1;
    if (is_folded) {
        array_sort(&list.names, compare_names);
        names->name = join(binary->arena, &list, false);
        names->signature = join(binary->arena, &list, true);
    }
    array_free(&list.names);
    return is_folded;
}
