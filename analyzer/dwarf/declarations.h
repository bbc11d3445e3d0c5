// What DWARF says of a function as the source has it, and of the classes and namespaces around it.
#ifndef CPROF_DWARF_DECLARATIONS_H
#define CPROF_DWARF_DECLARATIONS_H

#include "analyzer/dwarf/source.h"

struct debug_info;
struct unit;

enum declaration_kind { DECLARES_FUNCTION, DECLARES_CLASS, DECLARES_NAMESPACE };

// Any string may be NULL.
struct declaration {
    enum declaration_kind kind;
    const char *name;
    const char *linkage_name;
    const char *symbol; // the linkage name, or else the name
    struct source_line source;
    const struct declaration *origin; // the same for all clones and inlined instances of it
    bool external;
    bool crosses_units; // it is described in another unit than its code, as under LTO
    bool is_virtual, has_this;

    struct unit *unit;
    uint64_t entry; // its offset in unit_entries()
};

// The namespace, class or function in which it is declared, or NULL.
const struct declaration *declaration_container(struct debug_info *info,
                                                const struct declaration *declaration);

// Where a function is defined. gcc gives that for a lambda's class, and not for its methods.
struct source_line declaration_source(struct debug_info *info, const struct declaration *function);

// For the other files of this folder. Never NULL. `depth` counts the references that led here.
const struct declaration *declaration_at(struct debug_info *info, struct unit *unit,
                                         uint64_t offset, int depth);

// Likewise: one of the unit's scopes, with its declaration and call filled in.
const struct scope *described_scope(struct debug_info *info, struct unit *unit, uint32_t index);

#endif
