// A name is not enough: `f.constprop.0` may come from a static `f` in its own file, a static `f`
// in a file that LTO merged with it, or a global `f`. DWARF settles it where there is any, and the
// symbol table's grouping by object file otherwise.
#include "analyzer/symbols/clones.h"

#include <string.h>

// From the best candidate to the worst.
enum kinship { ORIGINAL_IN_SAME_FILE, ORIGINAL_ELSEWHERE, EARLIER_CLONE, UNRELATED };

static enum kinship kinship_of(const struct table_entry *clone, const struct table_entry *other)
{
    if (other->imported || other->indirect)
        return UNRELATED;
    if (other->parts.is_clone)
        return other->address < clone->address ? EARLIER_CLONE : UNRELATED;
    return other->source_file == clone->source_file ? ORIGINAL_IN_SAME_FILE : ORIGINAL_ELSEWHERE;
}

static bool have_same_stem(const struct table_entry *left, const struct table_entry *right)
{
    return left->parts.stem_length == right->parts.stem_length &&
           memcmp(left->name, right->name, left->parts.stem_length) == 0;
}

static bool are_one_function(struct debug_info *info, const struct table_entry *clone,
                             const struct table_entry *other)
{
    const struct declaration *own = debug_info_function(info, clone->address);
    bool same_file = other->source_file == clone->source_file;
    // This also spares reading the unit of every static function of this name.
    if (own && !own->external && !own->crosses_units && !same_file && other->source_file != 0)
        return false;
    const struct declaration *theirs = own ? debug_info_function(info, other->address) : NULL;
    if (theirs)
        return own->origin == theirs->origin || (own->external && theirs->external);
    if (own && !own->external && !same_file)
        return false;
    return have_same_stem(clone, other) && (same_file || other->source_file == 0);
}

const struct table_entry *find_original(struct symbol_table *table, struct debug_info *info,
                                        const struct table_entry *entry)
{
    for (enum kinship wanted = ORIGINAL_IN_SAME_FILE; wanted != UNRELATED; wanted++) {
        const struct table_entry *other = NULL;
        for (int tried = 0; tried < NAMESAKE_LIMIT; tried++) {
            other = symbol_table_named(table, entry->name, entry->parts.base_length, other);
            if (!other)
                break;
            if (kinship_of(entry, other) == wanted && are_one_function(info, entry, other))
                return &table->entries.items[other->preferred];
        }
    }
    return entry;
}
