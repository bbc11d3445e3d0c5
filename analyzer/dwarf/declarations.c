#include "analyzer/dwarf/declarations.h"

#include "analyzer/dwarf/debug_state.h"

// Real chains of origins and specifications have up to four links. A damaged one may loop.
enum { REFERENCE_LIMIT = 16 };

static struct source_line read_source(struct debug_info *info, struct unit *unit, Dwarf_Die entry,
                                      Dwarf_Half file_name, Dwarf_Half line_name)
{
    struct attribute file = entry_attribute(entry, file_name);
    return (struct source_line){
        .file = file.form ? line_table_file(lines_of(info, unit), file.value) : NULL,
        .line = (uint32_t)entry_attribute(entry, line_name).value,
    };
}

// An entry leaves out whatever is the same in the one that it refers to: even the file, when only
// the line differs.
static void inherit(struct declaration *own, const struct declaration *other)
{
    own->name = own->name ? own->name : other->name;
    own->linkage_name = own->linkage_name ? own->linkage_name : other->linkage_name;
    own->source.file = own->source.file ? own->source.file : other->source.file;
    own->source.line = own->source.line ? own->source.line : other->source.line;
    own->origin = other->origin;
    own->is_virtual |= other->is_virtual;
    own->has_this |= other->has_this;
    own->external |= other->external;
    own->crosses_units |= other->crosses_units;
}

static enum declaration_kind kind_of(Dwarf_Die entry)
{
    Dwarf_Half tag;
    if (dwarf_tag(entry, &tag, NULL) != DW_DLV_OK || tag == DW_TAG_subprogram)
        return DECLARES_FUNCTION;
    return tag == DW_TAG_namespace || tag == DW_TAG_module ? DECLARES_NAMESPACE : DECLARES_CLASS;
}

static void read_declaration(struct debug_info *info, struct unit *unit, Dwarf_Die entry,
                             struct declaration *declaration, int depth)
{
    declaration->name = entry_string(entry, DW_AT_name);
    declaration->linkage_name = entry_string(entry, DW_AT_linkage_name);
    if (!declaration->linkage_name)
        declaration->linkage_name = entry_string(entry, DW_AT_MIPS_linkage_name);
    declaration->source = read_source(info, unit, entry, DW_AT_decl_file, DW_AT_decl_line);
    declaration->external = entry_attribute(entry, DW_AT_external).value;
    declaration->is_virtual = entry_attribute(entry, DW_AT_virtuality).value;
    declaration->has_this = entry_attribute(entry, DW_AT_object_pointer).form;
    declaration->kind = kind_of(entry);

    struct attribute reference = entry_attribute(entry, DW_AT_abstract_origin);
    if (!reference.form)
        reference = entry_attribute(entry, DW_AT_specification);
    struct unit *other = reference.form ? referenced_unit(info, unit, reference) : NULL;
    if (other && depth < REFERENCE_LIMIT) {
        declaration->crosses_units = other != unit;
        inherit(declaration, declaration_at(info, other, reference.value, depth + 1));
    }
    declaration->symbol = declaration->linkage_name ?: declaration->name;
}

const struct declaration *declaration_at(struct debug_info *info, struct unit *unit,
                                         uint64_t offset, int depth)
{
    uint32_t *index = map_slot(&info->declaration_index, (uintptr_t)unit, offset);
    if (*index != MAP_ABSENT)
        return info->declarations.items[*index];
    struct declaration *declaration = arena_allocate(&info->arena, sizeof *declaration);
    *declaration = (struct declaration){.origin = declaration, .unit = unit, .entry = offset};
    *index = (uint32_t)array_append(&info->declarations, declaration);

    Dwarf_Die entry = dwarf_file_entry(unit_entries(unit), offset);
    if (entry) {
        read_declaration(info, unit, entry, declaration, depth);
        dwarf_dealloc_die(entry);
    }
    return declaration;
}

const struct scope *described_scope(struct debug_info *info, struct unit *unit, uint32_t index)
{
    struct scope *scope = &unit->scopes->scopes.items[index];
    if (scope->declaration)
        return scope;

    // An inlined instance adds only its call to its origin, which many instances share.
    struct unit *home = unit;
    uint64_t offset = scope->entry;
    Dwarf_Die entry =
        scope->parent == SCOPE_NONE ? NULL : dwarf_file_entry(unit_entries(unit), scope->entry);
    if (entry) {
        scope->call = read_source(info, unit, entry, DW_AT_call_file, DW_AT_call_line);
        struct attribute origin = entry_attribute(entry, DW_AT_abstract_origin);
        struct unit *other = origin.form ? referenced_unit(info, unit, origin) : NULL;
        if (other) {
            home = other;
            offset = origin.value;
        }
        dwarf_dealloc_die(entry);
    }
    scope->declaration = declaration_at(info, home, offset, 0);
    return scope;
}

const struct declaration *declaration_container(struct debug_info *info,
                                                const struct declaration *declaration)
{
    const struct declaration *origin = declaration->origin;
    const struct container *container =
        scope_tree_container(scopes_of(info, origin->unit), origin->entry);
    return container ? declaration_at(info, origin->unit, container->entry, 0) : NULL;
}

struct source_line declaration_source(struct debug_info *info, const struct declaration *function)
{
    const struct declaration *class =
        function->source.line ? NULL : declaration_container(info, function);
    return class && class->kind == DECLARES_CLASS ? class->source : function->source;
}
