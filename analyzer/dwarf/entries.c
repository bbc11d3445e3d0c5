#include "analyzer/dwarf/entries.h"

#include "analyzer/dwarf/debug_state.h"

static Dwarf_Die open_entry(struct entry entry)
{
    return entry.unit ? dwarf_file_entry(unit_entries(entry.unit), entry.offset) : NULL;
}

static void close_entry(Dwarf_Die die)
{
    if (die)
        dwarf_dealloc_die(die);
}

struct entry entry_at(struct debug_info *info, struct unit *unit, uint64_t offset)
{
    struct entry entry = {info, unit, offset, 0};
    Dwarf_Die die = open_entry(entry);
    bool is_sound = die && dwarf_tag(die, &entry.tag, NULL) == DW_DLV_OK && entry.tag;
    close_entry(die);
    return is_sound ? entry : (struct entry){0};
}

struct entry entry_root(struct entry entry)
{
    struct unit *unit = entry.unit;
    return unit ? entry_at(entry.info, unit, unit->split ? unit->split_root : unit->root) : entry;
}

struct entry_list entry_children(struct entry entry)
{
    struct entry_list list = {0};
    Dwarf_Die parent = open_entry(entry), child = NULL;
    bool more = parent && dwarf_child(parent, &child, NULL) == DW_DLV_OK;
    close_entry(parent);
    while (more) {
        Dwarf_Off offset;
        Dwarf_Die next = NULL;
        // Offsets must rise, or a damaged sibling link could make a loop.
        more = dwarf_dieoffset(child, &offset, NULL) == DW_DLV_OK && offset > entry.offset &&
               dwarf_tag(child, &entry.tag, NULL) == DW_DLV_OK;
        if (more) {
            entry.offset = offset;
            array_append(&list.entries, entry);
            more = dwarf_siblingof_b(unit_entries(entry.unit)->debug, child, true, &next, NULL) ==
                   DW_DLV_OK;
        }
        close_entry(child);
        child = next;
    }
    return list;
}

bool entry_has(struct entry entry, Dwarf_Half name)
{
    Dwarf_Die die = open_entry(entry);
    Dwarf_Bool has = false;
    bool found = die && dwarf_hasattr(die, name, &has, NULL) == DW_DLV_OK && has;
    close_entry(die);
    return found;
}

struct attribute entry_value(struct entry entry, Dwarf_Half name)
{
    Dwarf_Die die = open_entry(entry);
    struct attribute attribute = die ? entry_attribute(die, name) : (struct attribute){0};
    close_entry(die);
    return attribute;
}

const char *entry_text(struct entry entry, Dwarf_Half name)
{
    Dwarf_Die die = open_entry(entry);
    const char *text = die ? entry_string(die, name) : NULL;
    close_entry(die);
    return text;
}

struct entry entry_follow(struct entry entry, Dwarf_Half name)
{
    struct attribute reference = entry_value(entry, name);
    bool is_reference =
        (reference.form >= DW_FORM_ref_addr && reference.form <= DW_FORM_ref_udata) ||
        reference.form == DW_FORM_GNU_ref_alt;
    if (!is_reference)
        return (struct entry){0};
    return entry_at(entry.info, referenced_unit(entry.info, entry.unit, reference),
                    reference.value);
}

static struct bytes block_of(struct entry entry, Dwarf_Attribute attribute)
{
    Dwarf_Half form;
    Dwarf_Unsigned size;
    Dwarf_Ptr data;
    Dwarf_Block *block;
    if (dwarf_whatform(attribute, &form, NULL) != DW_DLV_OK)
        return (struct bytes){0};
    if (form == DW_FORM_exprloc && dwarf_formexprloc(attribute, &size, &data, NULL) == DW_DLV_OK)
        return (struct bytes){data, size};
    bool is_block = form == DW_FORM_block || form == DW_FORM_block1 || form == DW_FORM_block2 ||
                    form == DW_FORM_block4;
    if (!is_block || dwarf_formblock(attribute, &block, NULL) != DW_DLV_OK)
        return (struct bytes){0};
    struct bytes bytes = {block->bl_data, block->bl_len};
    dwarf_dealloc(unit_entries(entry.unit)->debug, block, DW_DLA_BLOCK);
    return bytes;
}

struct bytes entry_block(struct entry entry, Dwarf_Half name)
{
    Dwarf_Die die = open_entry(entry);
    Dwarf_Attribute attribute;
    struct bytes bytes = {0};
    if (die && dwarf_attr(die, name, &attribute, NULL) == DW_DLV_OK) {
        bytes = block_of(entry, attribute);
        dwarf_dealloc_attribute(attribute);
    }
    close_entry(die);
    return bytes;
}

struct entry entry_with(struct entry entry, Dwarf_Half name)
{
    for (int links = 0; entry.tag && links < LONGEST_CHAIN; links++) {
        if (entry_has(entry, name))
            return entry;
        struct entry origin = entry_follow(entry, DW_AT_abstract_origin);
        entry = origin.tag ? origin : entry_follow(entry, DW_AT_specification);
    }
    return (struct entry){0};
}

struct entry entry_origin(struct entry entry)
{
    for (int links = 0; links < LONGEST_CHAIN; links++) {
        if (!entry_has(entry, DW_AT_abstract_origin))
            return entry;
        entry = entry_follow(entry, DW_AT_abstract_origin);
    }
    return (struct entry){0};
}

bool entry_is_alias(struct entry entry)
{
    return entry.tag == DW_TAG_typedef || entry.tag == DW_TAG_const_type ||
           entry.tag == DW_TAG_volatile_type || entry.tag == DW_TAG_restrict_type ||
           entry.tag == DW_TAG_atomic_type;
}

struct entry entry_bare_type(struct entry entry)
{
    for (int links = 0; links < LONGEST_CHAIN; links++) {
        entry = entry_follow(entry, DW_AT_type);
        if (!entry_is_alias(entry) || !entry_has(entry, DW_AT_type))
            return entry;
    }
    return (struct entry){0};
}
