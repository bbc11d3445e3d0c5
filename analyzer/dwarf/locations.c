#include "analyzer/dwarf/locations.h"

#include "analyzer/dwarf/section_cursor.h"

enum { MOST_REGISTERS = 256 };

static bool take(struct cursor *cursor, uint8_t operation)
{
    bool is_next =
        cursor->offset < cursor->bytes.size && cursor->bytes.data[cursor->offset] == operation;
    cursor->offset += is_next;
    return is_next;
}

// Leaves the cursor where it is, if no constant is next.
static bool take_constant(struct cursor *cursor, uint64_t *value)
{
    struct cursor ahead = *cursor;
    unsigned operation = (unsigned)read_integer(&ahead, 1);
    if (operation >= DW_OP_lit0 && operation <= DW_OP_lit31) {
        *value = operation - DW_OP_lit0;
    } else if (operation == DW_OP_constu || operation == DW_OP_consts) {
        *value = read_any_leb128(&ahead, operation == DW_OP_consts);
    } else if (operation >= DW_OP_const1u && operation <= DW_OP_const8s) {
        // Two of each size. No mask needs the sign of the second.
        *value = read_integer(&ahead, 1U << (operation - DW_OP_const1u) / 2);
    } else {
        return false;
    }
    *cursor = ahead;
    return true;
}

// clang narrows a register to a bool with a mask, conversions, or both.
static bool take_narrowing(struct cursor *cursor)
{
    uint64_t mask = 0;
    if (take_constant(cursor, &mask) && !(take(cursor, DW_OP_and) && (mask & 1)))
        return false;
    bool converts = false;
    for (; take(cursor, DW_OP_convert); converts = true)
        read_leb128(cursor);
    return (converts || mask == 1) && take(cursor, DW_OP_stack_value);
}

static struct location_piece read_based(struct cursor *cursor, int base)
{
    struct location_piece piece = {LOCATION_MEMORY, base, (int64_t)read_any_leb128(cursor, true),
                                   0};
    struct cursor ahead = *cursor;
    bool is_register = base >= 0 && piece.offset == 0;
    if (take(cursor, DW_OP_deref)) {
        piece.kind = take(cursor, DW_OP_stack_value) ? LOCATION_MEMORY : LOCATION_POINTED;
    } else if (is_register && take(cursor, DW_OP_stack_value)) {
        piece.kind = LOCATION_REGISTER;
    } else if (is_register && take_narrowing(&ahead)) {
        piece.kind = LOCATION_LOW_BIT;
        *cursor = ahead;
    }
    return piece;
}

// Stops before whatever it does not understand.
static struct location_piece read_piece(struct cursor *cursor)
{
    const struct location_piece unknown = {0};
    uint64_t value;
    if (take_constant(cursor, &value)) {
        take(cursor, DW_OP_stack_value);
        return unknown;
    }
    int operation = (int)read_integer(cursor, 1);
    switch (operation) {
    case DW_OP_reg0 ... DW_OP_reg31:
        return (struct location_piece){.kind = LOCATION_REGISTER, .base = operation - DW_OP_reg0};
    case DW_OP_regx:
        value = read_leb128(cursor);
        return value < MOST_REGISTERS
                   ? (struct location_piece){.kind = LOCATION_REGISTER, .base = (int)value}
                   : unknown;
    case DW_OP_breg0 ... DW_OP_breg31:
        return read_based(cursor, operation - DW_OP_breg0);
    case DW_OP_fbreg:
        return read_based(cursor, BASE_FRAME);
    case DW_OP_implicit_value:
        read_bytes(cursor, read_leb128(cursor));
        return unknown;
    default:
        return unknown;
    }
}

static struct location read_expression(const struct elf_file *elf, struct bytes expression)
{
    struct cursor cursor = {.elf = elf, .bytes = expression};
    struct location location = {0};
    for (size_t i = 0; i < 2 && cursor.offset < expression.size; i++) {
        struct location_piece piece = read_piece(&cursor);
        bool is_whole = i == 0 && cursor.offset == expression.size;
        if (!is_whole && !(take(&cursor, DW_OP_piece) && (piece.size = read_leb128(&cursor))))
            break;
        if (!cursor.has_overrun)
            location.pieces[i] = piece;
    }
    return location;
}

struct list_reader {
    const struct unit *unit;
    struct cursor cursor;
    uint64_t base, start, end;
};

enum list_item { ITEM_END, ITEM_BASE, ITEM_RANGE };

static enum list_item read_version_4_item(struct list_reader *list)
{
    size_t size = list->unit->address_size;
    uint64_t start = read_integer(&list->cursor, size), end = read_integer(&list->cursor, size);
    if (start == (size == 4 ? UINT32_MAX : UINT64_MAX)) {
        list->base = end;
        return ITEM_BASE;
    }
    list->start = list->base + start;
    list->end = list->base + end;
    return start || end ? ITEM_RANGE : ITEM_END;
}

// GNU's lists for split DWARF 4 have the first of these kinds, but with lengths of a fixed size.
static enum list_item read_version_5_item(struct list_reader *list)
{
    const struct unit *unit = list->unit;
    struct cursor *cursor = &list->cursor;
    uint64_t kind = read_integer(cursor, 1);
    switch (kind) {
    case DW_LLE_base_addressx:
        list->base = indexed_address(unit, read_leb128(cursor));
        return ITEM_BASE;
    case DW_LLE_base_address:
        list->base = read_integer(cursor, unit->address_size);
        return ITEM_BASE;
    case DW_LLE_offset_pair:
        list->start = list->base + read_leb128(cursor);
        list->end = list->base + read_leb128(cursor);
        return ITEM_RANGE;
    case DW_LLE_startx_endx:
    case DW_LLE_startx_length:
        list->start = indexed_address(unit, read_leb128(cursor));
        break;
    case DW_LLE_start_end:
    case DW_LLE_start_length:
        list->start = read_integer(cursor, unit->address_size);
        break;
    default:
        return ITEM_END;
    }
    list->end = kind == DW_LLE_startx_endx ? indexed_address(unit, read_leb128(cursor))
                : kind == DW_LLE_start_end ? read_integer(cursor, unit->address_size)
                : unit->version < 5        ? list->start + read_integer(cursor, 4)
                                           : list->start + read_leb128(cursor);
    return ITEM_RANGE;
}

static struct cursor find_list(const struct unit *unit, struct attribute list)
{
    struct dwarf_file *file = unit_entries(unit);
    if (!file->locations_were_sought &&
        !sections_find_locations(file->elf, unit->split ? &unit->split_id : NULL, file->sections))
        file->sections[SECTION_LOCATIONS] = file->sections[SECTION_LOCATION_LISTS] =
            (struct bytes){0};
    file->locations_were_sought = true;
    struct cursor cursor = cursor_at(
        file, unit->version >= 5 ? SECTION_LOCATION_LISTS : SECTION_LOCATIONS, list.value);
    if (list.form == DW_FORM_loclistx)
        seek_indexed_list(&cursor, unit, unit->location_lists_base, list.value);
    return cursor;
}

// An empty range counts: gcc gives one to a value that changes before any instruction has run.
static struct bytes listed_expression(const struct unit *unit, struct attribute attribute,
                                      uint64_t address)
{
    struct list_reader list = {unit, find_list(unit, attribute), .base = unit->base_address};
    for (;;) {
        enum list_item item = unit->version >= 5 || unit->split ? read_version_5_item(&list)
                                                                : read_version_4_item(&list);
        if (item == ITEM_END)
            return (struct bytes){0};
        if (item == ITEM_BASE)
            continue;
        uint64_t size =
            unit->version >= 5 ? read_leb128(&list.cursor) : read_integer(&list.cursor, 2);
        struct bytes expression = read_bytes(&list.cursor, size);
        if (address == list.start || (address > list.start && address < list.end))
            return expression;
    }
}

struct location location_at(struct entry variable, uint64_t address)
{
    if (!variable.tag)
        return (struct location){0};
    struct attribute list = entry_value(variable, DW_AT_location);
    struct location location = read_expression(
        variable.unit->file->elf, list.form ? listed_expression(variable.unit, list, address)
                                            : entry_block(variable, DW_AT_location));
    location.is_listed = list.form != 0;
    return location;
}

int location_frame_base(struct entry function)
{
    struct bytes expression = entry_block(function, DW_AT_frame_base);
    int operation = expression.size == 1 ? expression.data[0] : 0;
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)
        return operation - DW_OP_reg0;
    return operation == DW_OP_call_frame_cfa ? BASE_CALL_FRAME : BASE_FRAME;
}
