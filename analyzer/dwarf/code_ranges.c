// Range lists are decoded here because libdwarf's versions disagree on whether a base address has
// been applied, and the 2021 one cannot join a split unit's lists to its skeleton's addresses.
//
// A linker gives discarded code the address 0, 1 or -1. A range or a base that does not start in
// an executable section is taken for such code.
#include "analyzer/dwarf/code_ranges.h"

#include "analyzer/dwarf/section_cursor.h"

struct collector {
    const struct unit *unit;
    struct range_map *map;
    uint32_t value;
    uint64_t base;
    bool base_discarded;
};

uint64_t attribute_address(const struct unit *unit, struct attribute attribute)
{
    if (form_is_address_index(attribute.form))
        return indexed_address(unit, attribute.value);
    return attribute.form == DW_FORM_addr ? attribute.value : 0;
}

static void collect(struct collector *collector, uint64_t start, uint64_t end)
{
    if (elf_file_is_code(collector->unit->file->elf, start))
        range_map_add(collector->map, start, end, collector->value);
}

static void collect_offsets(struct collector *collector, uint64_t start, uint64_t end)
{
    if (!collector->base_discarded)
        collect(collector, collector->base + start, collector->base + end);
}

static void set_base(struct collector *collector, uint64_t base)
{
    collector->base = base;
    collector->base_discarded = !elf_file_is_code(collector->unit->file->elf, base);
}

static void read_version_4_list(struct collector *collector, struct cursor cursor)
{
    size_t size = collector->unit->address_size;
    uint64_t base_marker = size == 4 ? UINT32_MAX : UINT64_MAX;
    for (;;) {
        uint64_t start = read_integer(&cursor, size);
        uint64_t end = read_integer(&cursor, size);
        if (start == 0 && end == 0)
            return;
        if (start != base_marker) {
            collect_offsets(collector, start, end);
            continue;
        }
        set_base(collector, end);
        // clang returns to absolute addresses with a base of 0.
        collector->base_discarded &= end != 0;
    }
}

static void read_version_5_list(struct collector *collector, struct cursor cursor)
{
    const struct unit *unit = collector->unit;
    for (uint64_t start;;) {
        switch (read_integer(&cursor, 1)) {
        case DW_RLE_base_addressx:
            set_base(collector, indexed_address(unit, read_leb128(&cursor)));
            break;
        case DW_RLE_base_address:
            set_base(collector, read_integer(&cursor, unit->address_size));
            break;
        case DW_RLE_offset_pair:
            start = read_leb128(&cursor);
            collect_offsets(collector, start, read_leb128(&cursor));
            break;
        case DW_RLE_startx_endx:
            start = indexed_address(unit, read_leb128(&cursor));
            collect(collector, start, indexed_address(unit, read_leb128(&cursor)));
            break;
        case DW_RLE_startx_length:
            start = indexed_address(unit, read_leb128(&cursor));
            collect(collector, start, start + read_leb128(&cursor));
            break;
        case DW_RLE_start_end:
            start = read_integer(&cursor, unit->address_size);
            collect(collector, start, read_integer(&cursor, unit->address_size));
            break;
        case DW_RLE_start_length:
            start = read_integer(&cursor, unit->address_size);
            collect(collector, start, start + read_leb128(&cursor));
            break;
        default:
            return;
        }
    }
}

static struct cursor find_version_5_list(const struct unit *unit, struct attribute ranges)
{
    struct cursor cursor = cursor_at(unit_entries(unit), SECTION_RANGE_LISTS, ranges.value);
    if (ranges.form == DW_FORM_rnglistx)
        seek_indexed_list(&cursor, unit, unit->range_lists_base, ranges.value);
    return cursor;
}

bool add_code_ranges(const struct unit *unit, Dwarf_Die entry, struct range_map *map,
                     uint32_t value)
{
    size_t before = map->ranges.count;
    struct collector collector = {unit, map, value, unit->base_address, false};
    struct attribute ranges = entry_attribute(entry, DW_AT_ranges);

    if (!ranges.form) {
        struct attribute high = entry_attribute(entry, DW_AT_high_pc);
        if (!high.form)
            return false;
        uint64_t start = attribute_address(unit, entry_attribute(entry, DW_AT_low_pc));
        bool is_length = high.form != DW_FORM_addr && !form_is_address_index(high.form);
        collect(&collector, start, is_length ? start + high.value : attribute_address(unit, high));
    } else if (unit->version >= 5) {
        read_version_5_list(&collector, find_version_5_list(unit, ranges));
    } else {
        uint64_t offset = ranges.value + (unit->split ? unit->split_ranges_base : 0);
        read_version_4_list(&collector, cursor_at(unit->file, SECTION_RANGES, offset));
    }
    return map->ranges.count > before;
}
