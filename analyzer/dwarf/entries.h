// DWARF entries as plain values, which need no releasing. An entry that is absent or damaged has
// the tag 0, no attributes and no children, so a chain of look-ups needs one check, at its end.
#ifndef CPROF_DWARF_ENTRIES_H
#define CPROF_DWARF_ENTRIES_H

#include "analyzer/dwarf/unit.h"

// Real chains of origins, specifications or typedefs are far shorter. A damaged one may loop.
enum { LONGEST_CHAIN = 64 };

struct entry {
    struct debug_info *info;
    struct unit *unit;
    uint64_t offset; // in unit_entries()
    Dwarf_Half tag;
};

struct entry_list {
    ARRAY(struct entry) entries;
};

struct entry entry_at(struct debug_info *info, struct unit *unit, uint64_t offset);

// The root of the unit that holds an entry.
struct entry entry_root(struct entry entry);

// The caller frees the array.
struct entry_list entry_children(struct entry entry);

// These read only the entry's own attributes.
bool entry_has(struct entry entry, Dwarf_Half name);
struct attribute entry_value(struct entry entry, Dwarf_Half name);
const char *entry_text(struct entry entry, Dwarf_Half name);
struct entry entry_follow(struct entry entry, Dwarf_Half name);

// An expression or a block, which lasts as long as the file. Empty for any other form.
struct bytes entry_block(struct entry entry, Dwarf_Half name);

// The first that has the attribute, of the entry and its abstract origins and specifications.
struct entry entry_with(struct entry entry, Dwarf_Half name);

// The end of its chain of abstract origins, which may be the entry itself.
struct entry entry_origin(struct entry entry);

// Whether it is a typedef or a qualifier.
bool entry_is_alias(struct entry entry);

// What the entry's own type is, behind typedefs and qualifiers. For `const void`, the qualifier.
struct entry entry_bare_type(struct entry entry);

static inline const char *entry_name(struct entry entry)
{
    return entry_text(entry_with(entry, DW_AT_name), DW_AT_name);
}

static inline uint64_t entry_inherited(struct entry entry, Dwarf_Half name)
{
    return entry_value(entry_with(entry, name), name).value;
}

static inline bool entry_equals(struct entry left, struct entry right)
{
    return left.unit == right.unit && left.offset == right.offset;
}

#endif
