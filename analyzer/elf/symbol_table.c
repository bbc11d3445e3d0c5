#include "analyzer/elf/symbol_table.h"

#include <zlib.h>

#include "analyzer/base/intern.h"
#include "analyzer/base/names.h"
#include "analyzer/elf/go_table.h"
#include "thunk_symbol.h"

#define RESOLVER ".resolver"

enum { VERSION_HIDDEN = 0x8000 };

static bool is_old_version(const char *name, Elf_Data *versions, int index)
{
    GElf_Versym version;
    if (versions && gelf_getversym(versions, index, &version))
        return version & VERSION_HIDDEN;
    const char *mark = strchr(name, '@');
    return mark && mark[1] != '@';
}

static struct table_entry make_entry(const GElf_Sym *symbol, const char *name, bool exports)
{
    int visibility = GELF_ST_VISIBILITY(symbol->st_other);
    struct table_entry entry = {
        .name = name,
        .parts = split_suffixes(name),
        .address = symbol->st_value,
        .first_version = MAP_ABSENT,
        .local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL,
        .weak = GELF_ST_BIND(symbol->st_info) == STB_WEAK,
        // An undefined function has an address only when a PLT slot stands for it.
        .imported = symbol->st_shndx == SHN_UNDEF,
        .indirect = GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC,
        .is_thunk = thunk_target(name) != NULL,
    };
    // Without a size, only the first byte is known to belong to it.
    entry.size = symbol->st_size && !entry.imported ? symbol->st_size : 1;
    entry.exported = exports && !entry.local && !entry.imported &&
                     (visibility == STV_DEFAULT || visibility == STV_PROTECTED);
    return entry;
}

static void note_other(struct symbol_table *table, const GElf_Sym *symbol, const char *name)
{
    if (strcmp(name, "_GLOBAL_OFFSET_TABLE_") == 0)
        table->got = symbol->st_value;
    else if (GELF_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF)
        array_append(&table->variables,
                     (struct table_variable){name, symbol->st_value, symbol->st_size});
    else if (strcmp(name, "runtime_code_start") == 0)
        table->runtime_start = symbol->st_value;
    else if (strcmp(name, "runtime_code_end") == 0)
        table->runtime_end = symbol->st_value;
}

// mold names its PLT entries, as if they were functions of the binary's own.
static bool is_plt_label(const char *name)
{
    const char *mark = strrchr(name, '$');
    return mark && (strcmp(mark, "$plt") == 0 || strcmp(mark, "$pltgot") == 0);
}

bool symbol_table_read(struct symbol_table *table, const struct elf_file *file, uint32_t type,
                       bool exports)
{
    Elf_Scn *section = file ? elf_file_section_of_type(file, type) : NULL;
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Shdr header;
    if (!symbols || !gelf_getshdr(section, &header))
        return false;
    Elf_Data *versions = NULL;
    if (type == SHT_DYNSYM)
        versions = elf_getdata(elf_file_section_of_type(file, SHT_GNU_versym), NULL);

    table->is_go |= elf_file_is_go(file);

    uint32_t source_file = 0;
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(symbols, i, &symbol); i++) {
        int kind = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
        bool named = name && *name;
        // Linkers make hidden functions local: bfd lists them under a file with no name, and the
        // others keep their visibility.
        if (kind == STT_FILE) {
            source_file = named ? (uint32_t)i : 0;
        } else if (named && kind != STT_FUNC && kind != STT_GNU_IFUNC) {
            note_other(table, &symbol, name);
        } else if (named && symbol.st_value != 0 && !is_plt_label(name)) {
            struct table_entry entry = make_entry(&symbol, name, exports);
            if (entry.local && GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT)
                entry.source_file = source_file;
            if (table->is_go && type == SHT_SYMTAB)
                entry.parts = split_go_suffix(name);
            entry.old_version = is_old_version(name, versions, i);
            array_append(&table->entries, entry);
        }
    }
    return true;
}

static void add_go_function(void *context, const char *name, uint64_t address, uint64_t size)
{
    struct symbol_table *table = context;
    array_append(&table->entries, (struct table_entry){name, split_go_suffix(name), address, size,
                                                       .first_version = MAP_ABSENT, .local = true});
}

bool symbol_table_read_go(struct symbol_table *table, struct elf_file *file)
{
    table->is_go |= elf_file_is_go(file);
    return go_table_visit(file, add_go_function, table);
}

static size_t leading_underscores(const char *name)
{
    return starts_with(name, "_Z") ? 0 : strspn(name, "_");
}

// Among aliases, the name that a programmer would know comes first: `puts` before `_IO_puts`. The
// spelling settles ties, so that the choice does not depend on the linker's order.
static int compare_entries(const void *left_entry, const void *right_entry)
{
    const struct table_entry *left = left_entry, *right = right_entry;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    const int orders[] = {
        COMPARE(left->is_thunk, right->is_thunk),
        COMPARE(left->parts.is_clone, right->parts.is_clone),
        COMPARE(left->indirect, right->indirect),
        COMPARE(left->local, right->local),
        COMPARE(left->old_version, right->old_version),
        COMPARE(leading_underscores(left->name), leading_underscores(right->name)),
        COMPARE(left->weak, right->weak),
        COMPARE(left->parts.base_length, right->parts.base_length),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return strcmp(left->name, right->name);
}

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

// `target_clones` makes versions of a function for several processors: `sum.avx2` and
// `sum.default`, between which `sum.resolver` chooses. Only the resolver shows that a suffix is
// one. This makes each version's name that of its function, and the first version stand for the
// others.
static void join_target_clones(struct symbol_table *table)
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

void symbol_table_finish(struct symbol_table *table)
{
    array_sort(&table->entries, compare_entries);
    struct table_entry *entries = table->entries.items;
    for (uint32_t i = 0; i < table->entries.count; i++) {
        bool is_alias = i > 0 && entries[i - 1].address == entries[i].address;
        entries[i].preferred = is_alias ? entries[i - 1].preferred : i;
        range_map_add(&table->addresses, entries[i].address, entries[i].address + entries[i].size,
                      entries[i].preferred);
    }
    range_map_finish(&table->addresses, LAST_ADDED_WINS);
    if (!table->is_go) // where `net.resolver` is a function of the package `net`
        join_target_clones(table);
}

void symbol_table_free(struct symbol_table *table)
{
    array_free(&table->entries);
    range_map_free(&table->addresses);
    map_free(&table->names);
    map_free(&table->versions);
    array_free(&table->variables);
    range_map_free(&table->variable_addresses);
}

const struct table_entry *symbol_table_at(const struct symbol_table *table, uint64_t address)
{
    uint32_t index = range_map_find(&table->addresses, address);
    return index == RANGE_ABSENT ? NULL : &table->entries.items[index];
}

const struct table_entry *symbol_table_target_clone(const struct symbol_table *table,
                                                    uint64_t address)
{
    uint32_t first = map_find(&table->versions, address, 0);
    return first == MAP_ABSENT ? NULL : &table->entries.items[first];
}

const char *symbol_table_variable(struct symbol_table *table, uint64_t address, uint64_t *start)
{
    struct range_map *map = &table->variable_addresses;
    if (map->ranges.count == 0) {
        array_each(variable, &table->variables) {
            range_map_add(map, variable->address, variable->address + variable->size,
                          (uint32_t)(variable - table->variables.items));
        }
        range_map_finish(map, FIRST_ADDED_WINS);
    }
    uint32_t index = range_map_find(map, address);
    if (index == RANGE_ABSENT)
        return NULL;
    *start = table->variables.items[index].address;
    return table->variables.items[index].name;
}

static uint64_t hash_name(const char *name, size_t length)
{
    return crc32_z(0, (const Bytef *)name, length);
}

// Left until it is needed: it reads every name, and most binaries are never asked by name.
static void index_names(struct symbol_table *table)
{
    map_reserve(&table->names, table->entries.count);
    for (size_t i = table->entries.count; i-- > 0;) {
        struct table_entry *entry = &table->entries.items[i];
        size_t length = entry->parts.base_length;
        uint32_t *first = map_slot(&table->names, hash_name(entry->name, length), length);
        entry->namesake = *first;
        *first = (uint32_t)i;
    }
}

const struct table_entry *symbol_table_named(struct symbol_table *table, const char *name,
                                             size_t length, const struct table_entry *previous)
{
    if (table->names.count == 0)
        index_names(table);
    uint32_t index =
        previous ? previous->namesake : map_find(&table->names, hash_name(name, length), length);
    for (; index != MAP_ABSENT; index = table->entries.items[index].namesake)
        if (memcmp(table->entries.items[index].name, name, length) == 0)
            return &table->entries.items[index];
    return NULL;
}
