// What the files behind debug_info.h share.
#ifndef CPROF_DWARF_DEBUG_STATE_H
#define CPROF_DWARF_DEBUG_STATE_H

#include "analyzer/base/map.h"
#include "analyzer/dwarf/line_table.h"
#include "analyzer/dwarf/scope_tree.h"
#include "analyzer/dwarf/unit_list.h"

struct chain {
    const struct inline_frame *frames;
    size_t count;
};

struct debug_info {
    const struct path_list *directories;
    struct arena arena;
    struct dwarf_file *file;
    struct unit_list units;

    struct elf_file *supplement_elf;
    struct dwarf_file *supplement;
    struct unit_list supplement_units;

    ARRAY(const struct declaration *) declarations;
    struct map declaration_index; // by unit and offset
    ARRAY(struct chain) chains;
    struct map chain_index; // by innermost instance, file and line, which many addresses share
    struct map line_owners; // see regions.c
};

static inline const struct line_table *lines_of(struct debug_info *info, struct unit *unit)
{
    if (!unit->lines)
        unit->lines = line_table_read(unit, &info->arena);
    return unit->lines;
}

static inline struct scope_tree *scopes_of(struct debug_info *info, struct unit *unit)
{
    if (!unit->scopes) {
        if (unit->split_name)
            unit_open_split(unit, &info->arena, info->directories);
        unit->scopes = scope_tree_read(unit);
    }
    return unit->scopes;
}

static inline struct unit *referenced_unit(struct debug_info *info, struct unit *unit,
                                           struct attribute reference)
{
    if (unit->split)
        return unit;
    bool in_supplement = reference.form == DW_FORM_GNU_ref_alt || unit->file == info->supplement;
    return unit_at_offset(in_supplement ? &info->supplement_units : &info->units, reference.value);
}

static inline uint32_t innermost_scope(struct debug_info *info, struct unit *unit, uint64_t address)
{
    return unit ? range_map_find(&scopes_of(info, unit)->addresses, address) : SCOPE_NONE;
}

static inline uint32_t outermost_scope(const struct unit *unit, uint32_t index)
{
    while (unit->scopes->scopes.items[index].parent != SCOPE_NONE)
        index = unit->scopes->scopes.items[index].parent;
    return index;
}

#endif
