#include "runtime/code/frame_rules.h"

#include <stddef.h>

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
    CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_ADVANCE_LOC = 0x40, // these three hold an operand in their low bits
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND_MASK = 0x3f,

    OP_DEREF = 0x06,
    OP_BREG_FP = 0x70 + ARCH_DWARF_FP,

    ENCODING_SDATA4 = 0x0b,
    ENCODING_UDATA4 = 0x03,
    ENCODING_DATAREL = 0x30,
    ENCODING_FORMAT_MASK = 0x0f,

    MOST_REMEMBERED = 4,
};

struct machine {
    const uint8_t *at, *end;
    uintptr_t location;
    uint64_t code_alignment;
    int64_t data_alignment;
    uint64_t return_register;
    unsigned remembered_count;
    struct frame_rule rule, initial, remembered[MOST_REMEMBERED];
};

static uint64_t read_fixed(const uint8_t **at, size_t size)
{
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value |= (uint64_t) * (*at)++ << 8 * i;
    return value;
}

static uint64_t read_leb(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;

    do {
        byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) && shift < 64);
    return is_signed && shift < 64 && (byte & 0x40) ? value | ~UINT64_C(0) << shift : value;
}

static uint64_t read_unsigned(const uint8_t **at)
{
    return read_leb(at, false);
}

static int64_t read_signed(const uint8_t **at)
{
    return (int64_t)read_leb(at, true);
}

// The stored bits alone: callers skip pointers, and use only lengths.
static uint64_t read_encoded(const uint8_t **at, uint8_t encoding)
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
}

static void restore(struct machine *machine, uint64_t number)
{
    struct saved_register initial =
        number == ARCH_DWARF_FP ? machine->initial.fp : machine->initial.return_address;

    save(machine, number, initial.place, initial.offset);
}

static void set_base(struct machine *machine, uint64_t number)
{
    machine->rule.base = number == ARCH_DWARF_SP   ? BASE_SP
                         : number == ARCH_DWARF_FP ? BASE_FP
                                                   : BASE_UNKNOWN;
}

// Skips an expression. Returns whether it was "fp + *offset", then a dereference if asked.
static bool read_fp_expression(struct machine *machine, bool dereferenced, int64_t *offset)
{
    uint64_t size = read_unsigned(&machine->at);
    const uint8_t *at = machine->at;

    machine->at += size;
    *offset = 0;
    if (size < 2 || *at++ != OP_BREG_FP)
        return false;
    *offset = read_signed(&at);
    return dereferenced ? at + 1 == machine->at && *at == OP_DEREF : at == machine->at;
}

// The instructions whose first operand is a register.
static bool run_register_instruction(struct machine *machine, uint8_t opcode)
{
    uint64_t number = read_unsigned(&machine->at);
    int64_t offset;

    switch (opcode) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        offset = (int64_t)read_leb(&machine->at, opcode == CFA_OFFSET_EXTENDED_SF);
        save(machine, number, SAVED_AT_END, offset * machine->data_alignment);
        return true;
    case CFA_RESTORE_EXTENDED:
        restore(machine, number);
        return true;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        save(machine, number, opcode == CFA_UNDEFINED ? SAVED_NOWHERE : SAVED_IN_REGISTER, 0);
        return true;
    case CFA_REGISTER:
        read_unsigned(&machine->at);
        save(machine, number, SAVED_UNKNOWN, 0);
        return true;
    case CFA_EXPRESSION: {
        bool understood = read_fp_expression(machine, false, &offset);

        save(machine, number, understood ? SAVED_AT_FP : SAVED_UNKNOWN, offset);
        return true;
    }
    case CFA_DEF_CFA:
        machine->rule.end_offset = (int32_t)read_unsigned(&machine->at);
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
    int64_t offset;

    switch (opcode) {
    case CFA_NOP:
    case CFA_AARCH64_NEGATE_RA_STATE:
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_unsigned(&machine->at);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location += read_fixed(&machine->at, (size_t)1 << (opcode - CFA_ADVANCE_LOC1)) *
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
        machine->rule.end_offset = (int32_t)read_unsigned(&machine->at);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        machine->rule.base =
            read_fp_expression(machine, true, &offset) ? BASE_FP_INDIRECT : BASE_UNKNOWN;
        machine->rule.end_offset = (int32_t)offset;
        return true;
    default:
        return run_register_instruction(machine, opcode);
    }
}

static bool run_until(struct machine *machine, uintptr_t pc)
{
    while (machine->at < machine->end && machine->location <= pc) {
        uint8_t opcode = *machine->at++, operand = opcode & CFA_OPERAND_MASK;

        if (opcode >= CFA_RESTORE)
            restore(machine, operand);
        else if (opcode >= CFA_OFFSET)
            save(machine, operand, SAVED_AT_END,
                 (int64_t)read_unsigned(&machine->at) * machine->data_alignment);
        else if (opcode >= CFA_ADVANCE_LOC)
            machine->location += operand * machine->code_alignment;
        else if (!run_instruction(machine, opcode))
            return false;
    }
    return true;
}

// Reads the part that descriptions share, and leaves the machine at its instructions.
static bool read_common_entry(struct machine *machine, const uint8_t *at, uint8_t *encoding)
{
    uint32_t size = (uint32_t)read_fixed(&at, 4);

    machine->end = at + size;
    at += 5; // its id and version
    const uint8_t *letters = at;

    if (size == UINT32_MAX || *letters != 'z')
        return false;
    while (*at++ != '\0')
        continue;
    machine->code_alignment = read_unsigned(&at);
    machine->data_alignment = read_signed(&at);
    machine->return_register = read_unsigned(&at);
    size_t extra = read_unsigned(&at);

    machine->at = at + extra;
    for (letters++; *letters == 'R' || *letters == 'P' || *letters == 'L'; letters++) {
        uint8_t byte = *at++;

        if (*letters == 'R')
            *encoding = byte;
        else if (*letters == 'P')
            read_encoded(&at, byte);
    }
    return true;
}

// The last description that starts at or before `pc`.
static const uint8_t *search(const uint8_t *tables, uintptr_t pc, uintptr_t *function)
{
    if (tables == NULL || tables[0] != 1 || (tables[1] & ENCODING_FORMAT_MASK) != ENCODING_SDATA4 ||
        tables[2] != ENCODING_UDATA4 || tables[3] != (ENCODING_DATAREL | ENCODING_SDATA4))
        return NULL;
    const struct {
        int32_t function, description;
    } *index = (const void *)(tables + 12);
    size_t low = 0, high = *(const uint32_t *)(tables + 8);

    while (low < high) {
        size_t middle = (low + high) / 2;

        if ((uintptr_t)tables + index[middle].function <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return NULL;
    *function = (uintptr_t)tables + index[low - 1].function;
    return tables + index[low - 1].description;
}

struct frame_rule frame_rule_find(const uint8_t *tables, uintptr_t pc)
{
    const struct frame_rule none = {0};
    struct machine machine = {0};
    uint8_t encoding = 0;
    const uint8_t *at = search(tables, pc, &machine.location);

    if (at == NULL)
        return none;
    uint32_t size = (uint32_t)read_fixed(&at, 4);
    const uint8_t *end = at + size, *common = at;

    common -= read_fixed(&at, 4);
    if (size == UINT32_MAX || !read_common_entry(&machine, common, &encoding))
        return none;
    read_encoded(&at, encoding);
    machine.rule.function = machine.location;
    if (pc - machine.location >= read_encoded(&at, encoding) || !run_until(&machine, pc))
        return none;
    size_t extra = read_unsigned(&at);

    machine.initial = machine.rule;
    machine.at = at + extra;
    machine.end = end;
    return run_until(&machine, pc) ? machine.rule : none;
}
