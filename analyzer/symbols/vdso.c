#include "analyzer/symbols/vdso.h"

#include "analyzer/base/names.h"

// With room for a branch target mark, and for arguments that are moved or added.
enum { LONGEST_RELAY = 32 };

// Where the entry's first change of flow, a jump, leads; or 0.
static uint64_t jump_target(struct binary *binary, const struct table_entry *entry)
{
    struct instruction each;
    for (uint64_t at = entry->address;
         entry->size <= LONGEST_RELAY && at - entry->address < entry->size &&
         machine_code_decode(code_of(binary), at, &each);
         at += each.size) {
        if (each.flow >= FLOW_CALL)
            return each.flow == FLOW_JUMP ? each.target : 0;
    }
    return 0;
}

static bool is_target_of_only(struct binary *binary, const struct table_entry *entry,
                              uint64_t target)
{
    array_each(other, &binary->table.entries) {
        if (other->address == target ||
            (other->address != entry->address && jump_target(binary, other) == target))
            return false;
    }
    return true;
}

void vdso_complete_table(struct binary *binary)
{
    struct symbol_table *table = &binary->table;
    size_t count = 0;
    array_each(entry, &table->entries) {
        if (!entry->weak || starts_with(entry->name, "__"))
            table->entries.items[count++] = *entry;
    }
    table->entries.count = count;
    for (size_t i = 0; i < count; i++) {
        struct table_entry part = table->entries.items[i];
        uint64_t target = jump_target(binary, &part);
        struct unwind_range range =
            unwind_index_find(&binary->unwind_index, binary->files.image, target);
        if (target == 0 || range.start != target || !is_target_of_only(binary, &part, target))
            continue;
        part.address = target;
        part.size = range.end - range.start;
        part.parts.is_clone = true;
        part.exported = false;
        array_append(&table->entries, part);
    }
}
