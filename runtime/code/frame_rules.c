#include "runtime/code/frame_rules.h"

#include "runtime/os/arch.h"

// From the DWARF standard (call frame information) and the LSB (.eh_frame).
enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40, // these three hold an operand in their low bits
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,

    OP_DEREF = 0x06,
    OP_LITERAL = 0x30,
    OP_BREG_FP = 0x70 + ARCH_DWARF_FP,

    ENCODING_SDATA4 = 0x0b,
    ENCODING_UDATA4 = 0x03,
    ENCODING_PCREL = 0x10,
    ENCODING_DATAREL = 0x30,
    ENCODING_FORMAT_MASK = 0x0f,

    MOST_REMEMBERED = 4,
};

// Past its end it reads zeros, and stays past it.
struct cursor {
    uintptr_t at, end;
};

struct machine {
    struct cursor code;
    uintptr_t pc;
    uintptr_t location;
    uint64_t code_alignment;
    uint64_t data_alignment; // signed, but a damaged one must be free to overflow
    uint64_t return_register;
    unsigned remembered_count;
    struct frame_rule rule, initial, remembered[MOST_REMEMBERED];
};

static bool has_overrun(const struct cursor *cursor)
{
    return cursor->at > cursor->end;
}

// Moves past `size` bytes, and returns a cursor for those.
static struct cursor take(struct cursor *cursor, uint64_t size)
{
    if (has_overrun(cursor) || size > cursor->end - cursor->at)
        return *cursor = (struct cursor){1, 0};
    cursor->at += size;
    return (struct cursor){cursor->at - size, cursor->at};
}

static uint8_t read_byte(struct cursor *cursor)
{
    struct cursor byte = take(cursor, 1);

    return has_overrun(&byte) ? 0 : *(const uint8_t *)byte.at;
}

static uint64_t read_fixed(struct cursor *at, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)read_byte(at) << 8 * i;
    return value;
}

static uint64_t read_leb(struct cursor *at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;

    do {
        byte = read_byte(at);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) && shift < 64);
    return is_signed && shift < 64 && (byte & 0x40) ? value | ~UINT64_C(0) << shift : value;
}

static uint64_t read_unsigned(struct cursor *at)
{
    return read_leb(at, false);
}

static int64_t read_signed(struct cursor *at)
{
    return (int64_t)read_leb(at, true);
}

// The stored bits alone: callers skip pointers, and use only lengths.
static uint64_t read_encoded(struct cursor *at, uint8_t encoding)
{
    static const uint8_t sizes[8] = {sizeof(uintptr_t), 0, 2, 4, 8};
    size_t size = sizes[encoding & 7];

    return size != 0 ? read_fixed(at, size) : read_unsigned(at);
}

static void save(struct machine *machine, uint64_t number, enum saved_place place, int64_t offset)
{
    struct saved_register saved = {(int32_t)offset, place};

    if (saved.offset != offset)
        saved.place = SAVED_UNKNOWN;
    if (number == ARCH_DWARF_FP)
        machine->rule.fp = saved;
    else if (number == machine->return_register)
        machine->rule.return_address = saved;
    else if (number == ARCH_DWARF_SPARE)
        machine->rule.spare = saved;
}

static void restore(struct machine *machine, uint64_t number)
{
    struct saved_register initial = number == ARCH_DWARF_FP      ? machine->initial.fp
                                    : number == ARCH_DWARF_SPARE ? machine->initial.spare
                                                                 : machine->initial.return_address;

    save(machine, number, initial.place, initial.offset);
}

static void set_base(struct machine *machine, uint64_t number)
{
    machine->rule.base = number == ARCH_DWARF_SP   ? BASE_SP
                         : number == ARCH_DWARF_FP ? BASE_FP
                                                   : BASE_UNKNOWN;
    machine->rule.other_base =
        machine->rule.base == BASE_UNKNOWN && number < ARCH_GENERAL_REGISTERS ? number + 1 : 0;
}

static struct cursor take_expression(struct machine *machine)
{
    return take(&machine->code, read_unsigned(&machine->code));
}

// Whether it is "fp + *offset", then a dereference if asked.
static bool is_fp_expression(struct cursor expression, bool dereferenced, int64_t *offset)
{
    bool is_based = read_byte(&expression) == OP_BREG_FP;

    *offset = is_based ? read_signed(&expression) : 0;
    return is_based && (!dereferenced || read_byte(&expression) == OP_DEREF) &&
           expression.at == expression.end;
}

// One expression serves all of an x86-64 PLT's entries: sp + 8, and 8 more from the place in each
// 16 bytes where the entry has pushed its number.
static bool is_plt_expression(struct cursor expression, uintptr_t pc, int64_t *offset)
{
    static const char pattern[] = "\x77\x08\x80\x00\x3f\x1a?\x2a\x33\x24\x22";

    for (size_t i = 0; i < sizeof pattern - 1; i++) {
        uint8_t byte = read_byte(&expression);

        if (pattern[i] == '?')
            *offset = (int)(pc % 16) >= byte - OP_LITERAL ? 16 : 8;
        else if (byte != (uint8_t)pattern[i])
            return false;
    }
    return ARCH_MACHINE == EM_X86_64 && expression.at == expression.end;
}

static void set_base_by_expression(struct machine *machine)
{
    struct cursor expression = take_expression(machine);
    int64_t offset;

    machine->rule.base = is_fp_expression(expression, true, &offset)           ? BASE_FP_INDIRECT
                         : is_plt_expression(expression, machine->pc, &offset) ? BASE_SP
                                                                               : BASE_UNKNOWN;
    machine->rule.other_base = 0;
    machine->rule.end_offset = (int32_t)offset;
}

// The instructions whose first operand is a register.
static bool run_register_instruction(struct machine *machine, uint8_t opcode)
{
    uint64_t number = read_unsigned(&machine->code);
    int64_t offset;

    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        offset = (int64_t)read_leb(&machine->code, opcode == CFA_OFFSET_EXTENDED_SF);
        save(machine, number, SAVED_AT_END, (int64_t)(offset * machine->data_alignment));
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        save(machine, number, opcode == CFA_UNDEFINED ? SAVED_NOWHERE : SAVED_IN_REGISTER, 0);
        return true;
    case CFA_REGISTER:
        read_unsigned(&machine->code);
        save(machine, number, SAVED_UNKNOWN, 0);
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION: {
        bool understood =
            is_fp_expression(take_expression(machine), false, &offset) && opcode == CFA_EXPRESSION;

        save(machine, number, understood ? SAVED_AT_FP : SAVED_UNKNOWN, offset);
        return true;
    }
    case CFA_DEF_CFA:
        machine->rule.end_offset = (int32_t)read_unsigned(&machine->code);
        set_base(machine, number);
        return true;
    case CFA_DEF_CFA_REGISTER:
        set_base(machine, number);
        return true;
    default:
        return false;
    }
}

static bool run_instruction(struct machine *machine, uint8_t opcode)
{
    switch (opcode) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE:
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(&machine->code);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location += read_fixed(&machine->code, (size_t)1 << (opcode - CFA_ADVANCE_LOC1)) *
                             machine->code_alignment;
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->remembered_count == MOST_REMEMBERED)
            return false;
        machine->remembered[machine->remembered_count++] = machine->rule;
        return true;
    case CFA_RESTORE_STATE:
        if (machine->remembered_count == 0)
            return false;
        machine->rule = machine->remembered[--machine->remembered_count];
        return true;
    case CFA_DEF_CFA_OFFSET:
        machine->rule.end_offset = (int32_t)read_unsigned(&machine->code);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        set_base_by_expression(machine);
        return true;
    default:
        return run_register_instruction(machine, opcode);
    }
}

static bool run_until_pc(struct machine *machine)
{
    while (machine->code.at < machine->code.end && machine->location <= machine->pc) {
        uint8_t opcode = read_byte(&machine->code), operand = opcode & CFA_OPERAND_MASK;

        if (opcode >= CFA_RESTORE)
            restore(machine, operand);
        else if (opcode >= CFA_OFFSET)
            save(machine, operand, SAVED_AT_END,
                 (int64_t)(read_unsigned(&machine->code) * machine->data_alignment));
        else if (opcode >= CFA_ADVANCE_LOC)
            machine->location += operand * machine->code_alignment;
        else if (!run_instruction(machine, opcode))
            return false;
    }
    return !has_overrun(&machine->code);
}

// The memory that may be read.
struct bounds {
    uintptr_t start, end;
};

static struct cursor cursor_at(struct bounds bounds, uintptr_t address)
{
    return (struct cursor){address, address >= bounds.start ? bounds.end : 0};
}

// What follows an entry's length.
static struct cursor entry_at(struct bounds bounds, uintptr_t address)
{
    struct cursor at = cursor_at(bounds, address);
    uint64_t size = read_fixed(&at, 4);

    return take(&at, size != UINT32_MAX ? size : UINT64_MAX);
}

// Reads the part that descriptions share, and leaves the machine at its instructions.
static bool read_common_entry(struct machine *machine, struct cursor at, uint8_t *encoding)
{
    take(&at, 5); // its id and version
    struct cursor letters = at;

    if (read_byte(&letters) != 'z')
        return false;
    while (read_byte(&at) != '\0')
        continue;
    machine->code_alignment = read_unsigned(&at);
    machine->data_alignment = (uint64_t)read_signed(&at);
    machine->return_register = read_unsigned(&at);
    struct cursor extra = take(&at, read_unsigned(&at));

    machine->code = at;
    for (uint8_t letter; (letter = read_byte(&letters)) == 'R' || letter == 'P' || letter == 'L';) {
        uint8_t byte = read_byte(&extra);

        if (letter == 'R')
            *encoding = byte;
        else if (letter == 'P')
            read_encoded(&extra, byte);
    }
    return true;
}

struct index_entry {
    int32_t function, description;
};

// What frame_tables_build makes. Its memory may be too far from the code for the linker's form,
// whose entries count from the tables themselves.
struct built_tables {
    uint32_t mark, count;
    uintptr_t base;
    struct index_entry entries[];
};

#define BUILT_MARK 0x666f7270

// Moves to the entries, and returns their number.
static size_t read_index_head(struct cursor *at, uintptr_t *base)
{
    uint64_t head = read_fixed(at, 4), count = read_fixed(at, 4);

    if (head == BUILT_MARK) {
        *base = read_fixed(at, sizeof *base);
        return count;
    }
    // The version, and the encodings of the word just read, the count and the entries.
    return (head & 0xffff0fff) == (1 | ENCODING_SDATA4 << 8 | ENCODING_UDATA4 << 16 |
                                   (ENCODING_DATAREL | ENCODING_SDATA4) << 24)
               ? read_fixed(at, 4)
               : 0;
}

// The last description that starts at or before `pc`, or 0.
static uintptr_t search(struct bounds bounds, uintptr_t tables, uintptr_t pc, uintptr_t *function)
{
    struct cursor at = cursor_at(bounds, tables);

    if (tables == 0 || tables % 4 != 0)
        return 0;
    uintptr_t base = tables;
    size_t low = 0, high = read_index_head(&at, &base);
    const struct index_entry *index = (const void *)at.at;

    take(&at, high * sizeof *index);
    while (low < high && !has_overrun(&at)) {
        size_t middle = (low + high) / 2;

        if (base + index[middle].function <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return 0;
    *function = base + index[low - 1].function;
    return base + index[low - 1].description;
}

struct frame_rule frame_rule_find_within(const uint8_t *tables, uintptr_t pc, uintptr_t start,
                                         uintptr_t end)
{
    const struct frame_rule none = {0};
    struct bounds bounds = {start, end};
    struct machine machine = {.pc = pc};
    uint8_t encoding = 0;
    uintptr_t description = search(bounds, (uintptr_t)tables, pc, &machine.location);

    if (description == 0)
        return none;
    struct cursor at = entry_at(bounds, description);
    uintptr_t common = at.at;

    common -= read_fixed(&at, 4);
    if (has_overrun(&at) || !read_common_entry(&machine, entry_at(bounds, common), &encoding))
        return none;
    read_encoded(&at, encoding);
    machine.rule.function = machine.location;
    machine.rule.function_size = (uint32_t)read_encoded(&at, encoding);
    if (pc - machine.location >= machine.rule.function_size || !run_until_pc(&machine))
        return none;
    take(&at, read_unsigned(&at));
    machine.initial = machine.rule;
    machine.code = at;
    return run_until_pc(&machine) ? machine.rule : none;
}

struct frame_rule frame_rule_find(const uint8_t *tables, uintptr_t pc)
{
    return frame_rule_find_within(tables, pc, 0, UINTPTR_MAX);
}

// Where the function starts that an entry describes; 0 for any other entry.
static uintptr_t function_of_entry(struct bounds bounds, struct cursor at)
{
    struct machine machine = {0};
    uint8_t encoding = 0;
    uintptr_t common = at.at;
    uint64_t distance = read_fixed(&at, 4);

    if (distance == 0 ||
        !read_common_entry(&machine, entry_at(bounds, common - distance), &encoding) ||
        encoding != (ENCODING_PCREL | ENCODING_SDATA4))
        return 0;
    uintptr_t place = at.at;
    int32_t offset = (int32_t)read_fixed(&at, 4);

    return offset != 0 && !has_overrun(&at) ? place + offset : 0;
}

// Shell sort, as qsort may call malloc.
static void sort_entries(struct index_entry *entries, size_t count)
{
    for (size_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (size_t next = gap, at; next < count; next++) {
            struct index_entry entry = entries[next];

            for (at = next; at >= gap && entries[at - gap].function > entry.function; at -= gap)
                entries[at] = entries[at - gap];
            entries[at] = entry;
        }
    }
}

size_t frame_tables_build(const uint8_t *section, size_t size, uint8_t *tables, size_t capacity)
{
    struct bounds bounds = {(uintptr_t)section, (uintptr_t)section + size};
    struct built_tables *built = (void *)tables;
    size_t count = 0, needed = sizeof *built;

    for (uintptr_t next = bounds.start; next < bounds.end;) {
        struct cursor entry = entry_at(bounds, next);
        uintptr_t function = function_of_entry(bounds, entry);

        if (entry.at >= entry.end)
            break;
        if (function != 0 && (needed += sizeof *built->entries) <= capacity)
            built->entries[count++] = (struct index_entry){(int32_t)(function - bounds.start),
                                                           (int32_t)(next - bounds.start)};
        next = entry.end;
    }
    if (needed <= capacity) {
        *built = (struct built_tables){BUILT_MARK, (uint32_t)count, bounds.start};
        sort_entries(built->entries, count);
    }
    return needed;
}

struct frame_rule frame_rule_at_entry(void)
{
    if (!ARCH_RETURN_ADDRESS_ON_TOP)
        return (struct frame_rule){.base = BASE_SP};
    return (struct frame_rule){.base = BASE_SP,
                               .end_offset = sizeof(uintptr_t),
                               .return_address = {-(int)sizeof(uintptr_t), SAVED_AT_END}};
}
