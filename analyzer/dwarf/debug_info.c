#include "analyzer/dwarf/debug_info.h"

#include "analyzer/dwarf/debug_state.h"

struct debug_info *debug_info_open(struct elf_file *file, const struct path_list *directories)
{
    struct debug_info *info = memory_allocate(1, sizeof *info);
    info->directories = directories;
    info->file = dwarf_file_open(file, NULL);
    if (!info->file)
        return info;
    info->supplement_elf = locate_supplement(&info->arena, directories, file);
    info->supplement = dwarf_file_open(info->supplement_elf, NULL);
    if (info->supplement)
        dwarf_set_tied_dbg(info->file->debug, info->supplement->debug, NULL);
    unit_list_read(&info->units, info->file);
    unit_list_read(&info->supplement_units, info->supplement);
    return info;
}

static void free_units(struct unit_list *list)
{
    array_each(unit, &list->units) {
        line_table_free(unit->lines);
        scope_tree_free(unit->scopes);
    }
    unit_list_free(list);
}

void debug_info_close(struct debug_info *info)
{
    if (!info)
        return;
    free_units(&info->units);
    free_units(&info->supplement_units);
    dwarf_file_close(info->file);
    dwarf_file_close(info->supplement);
    elf_file_close(info->supplement_elf);
    array_free(&info->declarations);
    map_free(&info->declaration_index);
    array_free(&info->chains);
    map_free(&info->chain_index);
    map_free(&info->line_owners);
    arena_free(&info->arena);
    free(info);
}

const struct declaration *debug_info_function(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at_address(&info->units, address);
    uint32_t index = innermost_scope(info, unit, address);
    if (index == SCOPE_NONE)
        return NULL;
    return described_scope(info, unit, outermost_scope(unit, index))->declaration;
}

static uint64_t instance_of(const struct debug_info *info, const struct unit *unit, uint32_t scope)
{
    return map_pair((uint32_t)(unit - info->units.units.items) + 1, scope);
}

static struct chain build_chain(struct debug_info *info, struct unit *unit, uint32_t index,
                                const struct line_row *row)
{
    const char *function_file = described_scope(info, unit, index)->declaration->source.file;
    struct source_line source = line_table_source(unit->lines, row, function_file);
    size_t count = 0;
    for (uint32_t at = index; at != SCOPE_NONE; at = unit->scopes->scopes.items[at].parent)
        count++;
    struct inline_frame *frames = arena_allocate(&info->arena, count * sizeof *frames);
    for (size_t level = 0; level < count; level++) {
        const struct scope *scope = described_scope(info, unit, index);
        frames[level] = (struct inline_frame){
            .instance = instance_of(info, unit, index),
            .symbol = scope->declaration->symbol,
            .source = source,
            .origin = (uintptr_t)scope->declaration->origin,
            .function = scope->declaration,
        };
        source = scope->call;
        index = scope->parent;
    }
    return (struct chain){frames, count};
}

size_t debug_info_frames(struct debug_info *info, uint64_t address,
                         const struct inline_frame **frames)
{
    struct unit *unit = unit_at_address(&info->units, address);
    uint32_t scope = innermost_scope(info, unit, address);
    if (scope == SCOPE_NONE)
        return 0;
    const struct line_row *row = line_table_row(lines_of(info, unit), address, LAST_ROW);
    uint32_t *index = map_slot(&info->chain_index, instance_of(info, unit, scope),
                               row ? map_pair(row->file, row->line) : UINT64_MAX);
    if (*index == MAP_ABSENT)
        *index = (uint32_t)array_append(&info->chains, build_chain(info, unit, scope, row));
    *frames = info->chains.items[*index].frames;
    return info->chains.items[*index].count;
}

struct source_line debug_info_definition(struct debug_info *info, uint64_t address)
{
    const struct declaration *function = debug_info_function(info, address);
    if (function && function->source.file && function->source.line)
        return function->source;

    // gcc's lambdas, assembly and -gline-tables-only leave only the line table to go by.
    struct unit *unit = unit_at_address(&info->units, address);
    if (!unit)
        return (struct source_line){0};
    const struct line_table *lines = lines_of(info, unit);
    return line_table_source(lines, line_table_row(lines, address, FIRST_ROW), NULL);
}

struct source_line debug_info_lone_line(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at_address(&info->units, address);
    if (!unit || innermost_scope(info, unit, address) != SCOPE_NONE ||
        (unit->split_name && !unit->split))
        return (struct source_line){0};
    const struct line_table *lines = lines_of(info, unit);
    return line_table_source(lines, line_table_row(lines, address, LAST_ROW), NULL);
}

// clang describes a function's calls only if it optimises.
bool debug_info_is_optimised(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at_address(&info->units, address);
    uint32_t index = innermost_scope(info, unit, address);
    if (index == SCOPE_NONE || unit->from_gcc)
        return unit && unit->has_optimising_option;
    Dwarf_Die entry = dwarf_file_entry(
        unit_entries(unit), unit->scopes->scopes.items[outermost_scope(unit, index)].entry);
    if (!entry)
        return false;
    bool describes_calls = entry_attribute(entry, DW_AT_call_all_calls).value ||
                           entry_attribute(entry, DW_AT_GNU_all_call_sites).value;
    dwarf_dealloc_die(entry);
    return describes_calls;
}

// Other than from gcc's optimiser, a row's "statement" flag only says that the line has changed.
void debug_info_visit_lines(struct debug_info *info, uint64_t start, uint64_t end,
                            line_visitor *visit, void *context)
{
    struct unit *unit = unit_at_address(&info->units, start);
    if (!unit)
        return;
    const struct line_table *lines = lines_of(info, unit);
    for (const struct line_row *next, *row = line_table_row(lines, start, FIRST_ROW);
         row && row->address < end; row = next) {
        uint32_t scope = innermost_scope(info, unit, row->address);
        const char *function_file =
            scope == SCOPE_NONE ? NULL
                                : described_scope(info, unit, scope)->declaration->source.file;
        next = line_table_next(lines, row);
        struct line_start line = {
            .address = row->address,
            .end = next && next->address < end ? next->address : end,
            .source = line_table_source(lines, row, function_file),
            .is_statement = row->is_statement || !unit->from_gcc || !unit->has_optimising_option,
        };
        if (row->address >= start && line.source.file && line.source.line)
            visit(context, &line);
    }
}

void debug_info_visit_definitions(struct debug_info *info, definition_visitor *visit, void *context)
{
    array_each(unit, &info->units.units) {
        const struct scope_tree *tree = scopes_of(info, unit);
        array_each(scope, &tree->scopes) {
            if (scope->parent == SCOPE_NONE)
                visit(context, declaration_at(info, unit, scope->entry, 0), scope->address);
        }
        array_each(entry, &tree->discarded) {
            visit(context, declaration_at(info, unit, *entry, 0), 0);
        }
    }
}

void debug_info_visit_inlined_at(struct debug_info *info, uint64_t address,
                                 definition_visitor *visit, void *context)
{
    struct unit *unit = unit_at_address(&info->units, address);
    uint32_t index = innermost_scope(info, unit, address);
    if (index == SCOPE_NONE)
        return;
    const struct scope_tree *tree = unit->scopes;
    uint32_t host = outermost_scope(unit, index);
    // This is the host itself, unless it holds nothing.
    const struct container *entries =
        scope_tree_container(tree, tree->scopes.items[host].entry + 1);
    if (!entries || entries->entry != tree->scopes.items[host].entry)
        return;
    for (index = host + 1;
         index < tree->scopes.count && tree->scopes.items[index].entry <= entries->last; index++) {
        if (outermost_scope(unit, index) == host)
            visit(context, described_scope(info, unit, index)->declaration,
                  tree->scopes.items[index].address);
    }
}

void debug_info_visit_inlined(struct debug_info *info, inlined_visitor *visit, void *context)
{
    array_each(unit, &info->units.units) {
        for (uint32_t index = 0; index < scopes_of(info, unit)->scopes.count; index++) {
            if (unit->scopes->scopes.items[index].parent == SCOPE_NONE)
                continue;
            const struct scope *scope = described_scope(info, unit, index);
            struct inlined_copy copy = {
                .instance = instance_of(info, unit, index),
                .origin = (uintptr_t)scope->declaration->origin,
                .address = scope->address,
                .host = unit->scopes->scopes.items[outermost_scope(unit, index)].address,
                .symbol = scope->declaration->symbol,
                .source = scope->declaration->source,
            };
            if (copy.symbol)
                visit(context, &copy);
        }
    }
}

void debug_info_visit_checksums(const struct debug_info *info, checksum_visitor *visit,
                                void *context)
{
    array_each(unit, &info->units.units) {
        if (unit->lines)
            line_table_visit_checksums(unit->lines, visit, context);
    }
}
