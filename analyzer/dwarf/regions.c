// Nothing in DWARF ties clang's outlined function to its host. But the host starts the region by
// a call on the line of the pragma, so it owns the nearest code at or above the region's line.
#include "analyzer/dwarf/regions.h"

#include <string.h>

#include "analyzer/dwarf/debug_state.h"

enum { LONGEST_REGION = 10000 }; // in lines

// In `line_owners`, a file's pointer and a line give a scope, with this bit if another function has
// code there too. A file's pointer belongs to one unit, whose own pointer marks that it is read.
#define SHARED_LINE (UINT32_C(1) << 31)

const char *region_suffix(const char *name)
{
    static const char *const suffixes[] = {"._omp_fn.", ".omp_outlined", ".omp_task_entry."};
    const char *found = NULL;
    for (size_t i = 0; name && !found && i < COUNT_OF(suffixes); i++)
        found = strstr(name, suffixes[i]);
    return found;
}

static void note_lines(struct debug_info *info, struct unit *unit, uint32_t function)
{
    const struct line_table *lines = lines_of(info, unit);
    for (const struct line_row *row =
             line_table_row(lines, unit->scopes->scopes.items[function].address, FIRST_ROW);
         row; row = line_table_next(lines, row)) {
        uint32_t index = innermost_scope(info, unit, row->address);
        if (index == SCOPE_NONE || outermost_scope(unit, index) != function)
            return;
        const struct declaration *owner = described_scope(info, unit, index)->declaration;
        const char *file = line_table_source(lines, row, owner->source.file).file;
        if (region_suffix(owner->symbol) || !file)
            continue;
        uint32_t *known = map_slot(&info->line_owners, (uintptr_t)file, row->line);
        if (*known == MAP_ABSENT)
            *known = index;
        else if (described_scope(info, unit, *known & ~SHARED_LINE)->declaration->origin !=
                 owner->origin)
            *known |= SHARED_LINE;
    }
}

static void note_unit(struct debug_info *info, struct unit *unit)
{
    uint32_t *is_read = map_slot(&info->line_owners, (uintptr_t)unit, 0);
    if (*is_read != MAP_ABSENT)
        return;
    *is_read = true;
    for (uint32_t index = 0; index < scopes_of(info, unit)->scopes.count; index++) {
        if (unit->scopes->scopes.items[index].parent == SCOPE_NONE)
            note_lines(info, unit, index);
    }
}

const struct declaration *region_host(struct debug_info *info, const struct declaration *region,
                                      bool *has_instances)
{
    struct source_line source = region->source;
    if (!source.file || region->crosses_units)
        return NULL;
    note_unit(info, region->unit);
    for (uint32_t line = source.line; line > 0 && source.line - line < LONGEST_REGION; line--) {
        uint32_t owner = map_find(&info->line_owners, (uintptr_t)source.file, line);
        if (owner != MAP_ABSENT) {
            *has_instances = owner & SHARED_LINE;
            return described_scope(info, region->unit, owner & ~SHARED_LINE)->declaration;
        }
    }
    return NULL;
}
