#include "analyzer/dwarf/unit_list.h"

#include "analyzer/base/names.h"
#include "analyzer/dwarf/code_ranges.h"

static bool has_optimising_option(const char *producer)
{
    bool optimises = false;
    for (const char *at = producer; at && (at = strstr(at, " -O")); at++)
        optimises = at[3] != '0';
    return optimises;
}

// Reads the next unit's header into `unit`, and returns its root entry; NULL after the last.
static Dwarf_Die next_unit(struct dwarf_file *file, struct unit *unit)
{
    Dwarf_Unsigned length, type_offset, end;
    Dwarf_Off abbreviations, offset;
    Dwarf_Half extension_size, type;
    Dwarf_Sig8 signature = {0};
    Dwarf_Die root;

    *unit = (struct unit){.file = file};
    if (dwarf_next_cu_header_d(file->debug, true, &length, &unit->version, &abbreviations,
                               &unit->address_size, &unit->offset_size, &extension_size, &signature,
                               &type_offset, &end, &type, NULL) != DW_DLV_OK ||
        dwarf_siblingof_b(file->debug, NULL, true, &root, NULL) != DW_DLV_OK)
        return NULL;
    if (dwarf_dieoffset(root, &offset, NULL) != DW_DLV_OK || offset >= end) {
        dwarf_dealloc_die(root);
        return NULL;
    }
    unit->root = offset;
    unit->end = end;
    const char *producer = entry_string(root, DW_AT_producer);
    unit->from_gcc = producer && starts_with(producer, "GNU ");
    unit->has_optimising_option = has_optimising_option(producer);
    if (unit->version >= 5)
        memcpy(&unit->split_id, &signature, sizeof unit->split_id);
    else
        unit->split_id = entry_attribute(root, DW_AT_GNU_dwo_id).value;
    return root;
}

// DWARF 5 adopted GNU's attributes for split DWARF, under new numbers.
static void read_root(struct unit *unit, Dwarf_Die root)
{
    bool standard = unit->version >= 5;
    unit->directory = entry_string(root, DW_AT_comp_dir);
    unit->split_name = entry_string(root, standard ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
    unit->addresses_base =
        entry_attribute(root, standard ? DW_AT_addr_base : DW_AT_GNU_addr_base).value;
    unit->range_lists_base = entry_attribute(root, DW_AT_rnglists_base).value;
    unit->location_lists_base = entry_attribute(root, DW_AT_loclists_base).value;
    unit->split_ranges_base = entry_attribute(root, DW_AT_GNU_ranges_base).value;
    unit->base_address = attribute_address(unit, entry_attribute(root, DW_AT_low_pc));
}

void unit_list_read(struct unit_list *list, struct dwarf_file *file)
{
    struct unit unit;
    for (Dwarf_Die root; file && (root = next_unit(file, &unit));) {
        read_root(&unit, root);
        uint32_t index = (uint32_t)array_append(&list->units, unit);
        add_code_ranges(&unit, root, &list->addresses, index);
        dwarf_dealloc_die(root);
    }
    // Every unit that emitted an inline function may claim it; the linker kept the first one's.
    range_map_finish(&list->addresses, FIRST_ADDED_WINS);
}

static void close_split(struct dwarf_file *split, struct elf_file *elf)
{
    dwarf_file_close(split);
    elf_file_close(elf);
}

void unit_list_free(struct unit_list *list)
{
    array_each(unit, &list->units) {
        if (unit->split)
            close_split(unit->split, unit->split->elf);
    }
    array_free(&list->units);
    range_map_free(&list->addresses);
}

struct unit *unit_at_address(const struct unit_list *list, uint64_t address)
{
    uint32_t index = range_map_find(&list->addresses, address);
    return index == RANGE_ABSENT ? NULL : &list->units.items[index];
}

static int compare_offset(const void *key, const void *item)
{
    uint64_t offset = *(const uint64_t *)key;
    const struct unit *unit = item;
    return offset < unit->root ? -1 : offset >= unit->end;
}

struct unit *unit_at_offset(const struct unit_list *list, uint64_t offset)
{
    if (list->units.count == 0)
        return NULL;
    return bsearch(&offset, list->units.items, list->units.count, sizeof(struct unit),
                   compare_offset);
}

static bool adopt_split(struct unit *skeleton, struct dwarf_file *file)
{
    struct unit unit;
    for (Dwarf_Die root; (root = next_unit(file, &unit));) {
        dwarf_dealloc_die(root);
        if (unit.split_id == skeleton->split_id) {
            skeleton->split = file;
            skeleton->split_root = unit.root;
            skeleton->from_gcc = unit.from_gcc;
            skeleton->has_optimising_option = unit.has_optimising_option;
            return true;
        }
    }
    return false;
}

void unit_open_split(struct unit *unit, struct arena *arena, const struct path_list *directories)
{
    struct path_list candidates = split_file_candidates(arena, directories, unit->file->elf,
                                                        unit->directory, unit->split_name);
    array_each(path, &candidates.paths) {
        struct elf_file *elf = elf_file_open(*path, NULL);
        struct dwarf_file *file = dwarf_file_open(elf, &unit->split_id);
        if (file && adopt_split(unit, file))
            break;
        close_split(file, elf);
    }
    array_free(&candidates.paths);
}
