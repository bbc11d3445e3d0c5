// Names come from the symbol tables and only lines from DWARF, so damaged DWARF costs only lines.
#include "analyzer/symbols/symbols.h"

#include "analyzer/base/intern.h"
#include "analyzer/base/names.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/clones.h"
#include "analyzer/symbols/folding.h"
#include "analyzer/symbols/thunks.h"
#include "analyzer/symbols/vdso.h"
#include "cache_layout.h"

// Marks the instance of a machine function that DWARF has lines for, but no entry.
#define INSTANCE_FROM_SYMBOL (UINT64_C(1) << 63)

struct symbolizer {
    struct arena arena;
    struct path_list directories;
    struct build_index build_index;
    struct string_pool identities;
    ARRAY(struct binary *) binaries;
    struct map binary_index;
};

struct symbolizer *symbolizer_create(const char *const *directories, size_t count)
{
    struct symbolizer *symbolizer = memory_allocate(1, sizeof *symbolizer);
    for (size_t i = 0; i < count; i++)
        array_append(&symbolizer->directories.paths,
                     arena_copy_string(&symbolizer->arena, directories[i]));
    return symbolizer;
}

static void close_binary(struct binary *binary)
{
    array_free(&binary->lone_frames);
    map_free(&binary->lone_frame_index);
    map_free(&binary->relays);
    folding_free(binary->definitions);
    debug_info_close(binary->debug_info);
    machine_code_close(binary->code);
    unwind_index_free(&binary->unwind_index);
    free(binary->hooks);
    free(binary->functions);
    symbol_table_free(&binary->table);
    elf_file_close(binary->files.image);
    elf_file_close(binary->files.debug);
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    array_each(binary, &symbolizer->binaries) {
        close_binary(*binary);
    }
    array_free(&symbolizer->binaries);
    map_free(&symbolizer->binary_index);
    string_pool_free(&symbolizer->identities);
    array_free(&symbolizer->directories.paths);
    build_index_free(&symbolizer->build_index);
    arena_free(&symbolizer->arena);
    free(symbolizer);
}

static struct elf_file *file_with_dwarf(const struct binary_files *files)
{
    if (files->debug && elf_file_has_dwarf(files->debug))
        return files->debug;
    return files->image && elf_file_has_dwarf(files->image) ? files->image : NULL;
}

static struct binary *read_binary(struct symbolizer *symbolizer,
                                  const struct binary_identity *identity)
{
    struct binary *binary = arena_allocate(&symbolizer->arena, sizeof *binary);
    struct symbol_table *table = &binary->table;
    binary->arena = &symbolizer->arena;
    binary->directories = &symbolizer->directories;
    binary->files = locate_binary(&symbolizer->arena, &symbolizer->directories,
                                  &symbolizer->build_index, identity, &binary->status);

    // A debug file on its own has no dynamic table to say what is exported.
    bool has_dynamic = symbol_table_read(table, binary->files.image, SHT_DYNSYM, true);
    binary->status.has_symbols =
        symbol_table_read(table, binary->files.debug, SHT_SYMTAB, !has_dynamic) ||
        symbol_table_read(table, binary->files.image, SHT_SYMTAB, !has_dynamic) ||
        symbol_table_read_go(table, binary->files.image);
    if (strcmp(identity->path, VDSO_PATH) == 0)
        vdso_complete_table(binary);
    binary->with_dwarf = file_with_dwarf(&binary->files);
    binary->status.has_lines = binary->with_dwarf != NULL;
    symbol_table_finish(table);
    binary->functions = memory_allocate(table->entries.count, sizeof(const struct symbol *));
    return binary;
}

// Equal pointers for equal build ids or, without one, for equal sizes and times.
static const char *version_key(struct symbolizer *symbolizer,
                               const struct binary_identity *identity)
{
    if (identity->build_id_size == 0)
        return intern_format(&symbolizer->identities, "%llu at %llu",
                             (unsigned long long)identity->file_size,
                             (unsigned long long)identity->file_modified_ns);
    struct arena scratch = {0};
    struct bytes build_id = {identity->build_id, identity->build_id_size};
    const char *key = intern(&symbolizer->identities, hexadecimal(&scratch, build_id, SIZE_MAX));
    arena_free(&scratch);
    return key;
}

struct binary *symbolizer_open(struct symbolizer *symbolizer,
                               const struct binary_identity *identity)
{
    uint32_t *index = map_slot(&symbolizer->binary_index,
                               (uintptr_t)intern(&symbolizer->identities, identity->path),
                               (uintptr_t)version_key(symbolizer, identity));
    if (*index == MAP_ABSENT)
        *index = (uint32_t)array_append(&symbolizer->binaries, read_binary(symbolizer, identity));
    return symbolizer->binaries.items[*index];
}

const struct binary_status *binary_status(const struct binary *binary)
{
    return &binary->status;
}

static struct symbol *make_function(struct binary *binary, const struct table_entry *entry)
{
    struct arena *arena = binary->arena;
    struct symbol *function = arena_allocate(arena, sizeof *function);
    function->address = entry->address;
    function->symbol = entry->is_thunk ? thunk_function_symbol(binary, entry)
                                       : arena_copy(arena, entry->name, entry->parts.base_length);
    function->imported = entry->imported;
    struct readable_name readable = demangle(arena, function->symbol);
    function->name = readable.name;
    function->signature = readable.signature;
    if (entry->imported)
        return function;

    struct debug_info *info = debug_info_of(binary);
    function->source = debug_info_definition(info, entry->address);
    // DWARF has a better name for a Fortran program, and for what the demangler cannot read.
    if (strcmp(function->name, "MAIN__") == 0 || starts_with(function->name, "_Z") ||
        starts_with(function->name, "_RN") || starts_with(function->name, "_RI")) {
        const struct declaration *declaration = debug_info_function(info, entry->address);
        if (declaration && declaration->name)
            function->name = declaration->name;
    }
    return function;
}

// The entry that stands for the same function, which may be this one. Each step leads from a thunk
// to no thunk, from a clone to an original, or to a lower address, so the steps end.
static const struct table_entry *original_of(struct binary *binary, const struct table_entry *entry)
{
    if (entry->is_thunk) {
        const struct table_entry *function = entry->imported ? NULL : thunk_function(binary, entry);
        return function ? function : entry;
    }
    if (entry->first_version != MAP_ABSENT)
        return &binary->table.entries.items[entry->first_version];
    return entry->parts.is_clone ? find_original(&binary->table, debug_info_of(binary), entry)
                                 : entry;
}

static const struct symbol *function_of(struct binary *binary, const struct table_entry *entry)
{
    const struct symbol **function = &binary->functions[entry - binary->table.entries.items];
    if (*function)
        return *function;
    struct readable_name names;
    bool is_folded = !entry->is_thunk && !entry->imported && folding_name(binary, entry, &names);
    const struct table_entry *original = is_folded ? entry : original_of(binary, entry);
    if (original != entry)
        return *function = function_of(binary, original);
    struct symbol *made = make_function(binary, entry);
    if (is_folded) {
        made->name = names.name;
        made->signature = names.signature;
    }
    return *function = made;
}

// A function with target clones has a PLT entry for its address, which some linkers give its name.
const struct symbol *binary_function(struct binary *binary, uint64_t address)
{
    const struct table_entry *entry = symbol_table_at(&binary->table, address);
    if (binary->table.versions.count > 0 && (!entry || entry->address == address)) {
        const struct table_entry *version = symbol_table_target_clone(
            &binary->table, machine_code_resolver(code_of(binary), address));
        entry = version ? version : entry;
    }
    return entry ? function_of(binary, entry) : NULL;
}

void binary_visit_unhooked_copies(struct binary *binary,
                                  void (*visit)(void *context, const struct symbol *function),
                                  void *context)
{
    array_each(entry, &binary->table.entries) {
        const struct table_entry *function = thunk_unhooked_copy(binary, entry);
        if (function)
            visit(context, binary_function(binary, function->address));
    }
}

const struct symbol *binary_export(struct binary *binary, const char *symbol)
{
    const struct table_entry *best = NULL, *entry = NULL;
    while ((entry = symbol_table_named(&binary->table, symbol, strlen(symbol), entry)))
        if (entry->exported && (!best || (best->old_version && !entry->old_version)))
            best = entry;
    if (best && best->indirect) // its address is its resolver's
        best = symbol_table_target_clone(&binary->table, best->address);
    return best ? binary_function(binary, best->address) : NULL;
}

void binary_visit_checksums(const struct binary *binary, checksum_visitor *visit, void *context)
{
    if (binary->debug_info)
        debug_info_visit_checksums(binary->debug_info, visit, context);
}

const char *binary_variable(struct binary *binary, uint64_t address, uint64_t *offset)
{
    uint64_t start;
    const char *name = symbol_table_variable(&binary->table, address, &start);
    if (!name)
        return NULL;
    *offset = address - start;
    name = arena_copy(binary->arena, name, split_suffixes(name).base_length);
    return demangle(binary->arena, name).signature;
}

static const struct inline_frame *make_lone_frame(struct binary *binary, uint64_t address)
{
    struct source_line source = debug_info_lone_line(binary->debug_info, address);
    const struct symbol *function = source.file ? binary_function(binary, address) : NULL;
    if (!function)
        return NULL;
    struct inline_frame frame = {INSTANCE_FROM_SYMBOL | function->address, function->symbol,
                                 .source = source};
    return arena_copy(binary->arena, &frame, sizeof frame);
}

size_t binary_frames(struct binary *binary, uint64_t address, const struct inline_frame **frames)
{
    *frames = NULL;
    if (!binary->status.has_lines)
        return 0;
    size_t count = debug_info_frames(debug_info_of(binary), address, frames);
    if (count > 0)
        return count;
    uint32_t *index = map_slot(&binary->lone_frame_index, address, 0);
    if (*index == MAP_ABSENT)
        *index = (uint32_t)array_append(&binary->lone_frames, make_lone_frame(binary, address));
    *frames = binary->lone_frames.items[*index];
    return *frames != NULL;
}
