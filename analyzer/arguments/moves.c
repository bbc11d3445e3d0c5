// What each instruction does to a tracker. Moves, and sums with a constant, are followed exactly.
// Other common instructions make their destination unknown, and the rest are refused.
#include "analyzer/arguments/tracker.h"

#include <string.h>

enum { ADD = 0, AND = 4, SUBTRACT = 5, XOR = 6, COMPARE = 7 };
enum { X87_SIZE = 10, LARGEST_ALIGNMENT = 1 << 16 };

static const struct cells unknown;

static struct cells constant(int64_t value)
{
    return cells_of(make_place(TRACE_PLACE_CONSTANT, 0, value));
}

// `first` up to `size`, and then the start of `second`.
static struct cells joined(struct cells first, unsigned size, struct cells second)
{
    memcpy(first.at + size, second.at, (TRACKED_SIZE - size) * sizeof *first.at);
    return first;
}

static struct cells shifted(struct cells cells, unsigned size)
{
    struct cells rest = unknown;
    memcpy(rest.at, cells.at + size, (TRACKED_SIZE - size) * sizeof *rest.at);
    return rest;
}

static struct operand in_register(unsigned number)
{
    return (struct operand){OPERAND_REGISTER, number, 0};
}

static struct trace_place address_of(const struct tracker *tracker, struct operand operand)
{
    return operand.kind == OPERAND_BASED
               ? tracker_address(tracker, operand.number, operand.displacement)
               : (struct trace_place){0};
}

static bool store(struct tracker *tracker, struct operand to, unsigned size, struct cells cells)
{
    return to.kind == OPERAND_RELATIVE || to.kind == OPERAND_GLOBAL ||
           tracker_store(tracker, address_of(tracker, to), size,
                         tracker->may_be_skipped ? &unknown : &cells);
}

// An instruction, and the size of its general operands.
struct step {
    struct tracker *tracker;
    const struct operation *operation;
    unsigned size;
};

// ah, ch, dh or bh.
static bool is_second_byte(struct step step, struct operand operand)
{
    return step.size == 1 && !step.operation->has_rex && operand.number >= RSP;
}

static struct cells get_constant(const struct operation *operation)
{
    struct cells cells = unknown;
    for (size_t i = 0; i < operation->constant_size && i < TRACKED_SIZE; i++)
        cells.at[i] = constant(operation->constant[i]).at[0];
    return cells;
}

static struct cells get(struct step step, struct operand from)
{
    if (from.kind == OPERAND_RELATIVE)
        return get_constant(step.operation);
    if (from.kind != OPERAND_REGISTER)
        return tracker_load(step.tracker, address_of(step.tracker, from));
    return is_second_byte(step, from) ? shifted(step.tracker->general[from.number - RSP], 1)
                                      : step.tracker->general[from.number];
}

static bool put(struct step step, struct operand to, struct cells cells)
{
    if (to.kind != OPERAND_REGISTER)
        return store(step.tracker, to, step.size, cells);
    bool is_second = is_second_byte(step, to);
    struct cells *whole = &step.tracker->general[is_second ? to.number - RSP : to.number];
    if (step.tracker->may_be_skipped)
        *whole = unknown;
    else if (step.size == 4)
        *whole = joined(cells, 4, constant(0));
    else
        memcpy(whole->at + is_second, cells.at, step.size * sizeof *cells.at);
    return true;
}

static struct cells sum(struct cells cells, unsigned size, int64_t addend)
{
    struct trace_place origin = cells_origin(cells.at, size, false);
    if (addend == 0)
        return cells;
    bool can_add = origin.kind == TRACE_PLACE_REGISTER || origin.kind == TRACE_PLACE_CONSTANT;
    return can_add ? cells_of(place_plus(origin, addend)) : unknown;
}

static struct cells masked(struct cells cells, int64_t mask)
{
    for (unsigned i = 0; i < WORD_SIZE; i++) {
        uint8_t byte = (uint8_t)((uint64_t)mask >> 8 * i);
        struct cell *cell = &cells.at[i];
        if (byte == 0)
            *cell = constant(0).at[0];
        else if (cell->kind == TRACE_PLACE_CONSTANT)
            cell->offset &= byte;
        else if (byte == 1)
            cell->is_masked = true;
        else if (byte != 0xff)
            *cell = unknown.at[0];
    }
    return cells;
}

static bool align_stack(struct step step, int64_t alignment)
{
    struct trace_place top = tracker_address(step.tracker, RSP, 0);
    if (step.tracker->alignment || top.number != RSP || alignment <= 0 ||
        alignment > LARGEST_ALIGNMENT || (alignment & (alignment - 1)))
        return false;
    step.tracker->aligned_from = top.offset;
    step.tracker->alignment = alignment;
    return put(step, in_register(RSP),
               cells_of(make_place(TRACE_PLACE_REGISTER, ALIGNED_STACK, 0)));
}

static bool calculate_with_constant(struct step step, unsigned kind, struct operand to)
{
    int64_t value = step.operation->immediate;
    switch (kind) {
    case COMPARE:
        return true;
    case ADD:
    case SUBTRACT:
        return put(step, to, sum(get(step, to), step.size, kind == ADD ? value : -value));
    case AND:
        if (step.size == WORD_SIZE && to.kind == OPERAND_REGISTER && to.number == RSP)
            return align_stack(step, -value);
        return put(step, to, masked(get(step, to), value));
    default:
        return put(step, to, unknown);
    }
}

// The opcodes below 0x40.
static bool calculate(struct step step)
{
    const struct operation *operation = step.operation;
    unsigned kind = operation->opcode >> 3, form = operation->opcode & 7;
    if (form >= 4)
        return form < 6 && calculate_with_constant(step, kind, in_register(RAX));
    bool clears = (kind == XOR || kind == SUBTRACT) && operation->rm.kind == OPERAND_REGISTER &&
                  operation->rm.number == operation->reg;
    return kind == COMPARE || put(step, form < 2 ? operation->rm : in_register(operation->reg),
                                  clears ? constant(0) : unknown);
}

static bool move_stack_pointer(struct step step, int64_t distance)
{
    return step.operation->prefix != 0x66 &&
           put(step, in_register(RSP), sum(step.tracker->general[RSP], WORD_SIZE, distance));
}

static bool push(struct step step, struct cells cells)
{
    step.size = WORD_SIZE;
    return move_stack_pointer(step, -WORD_SIZE) &&
           put(step, (struct operand){OPERAND_BASED, RSP, 0}, cells);
}

// Compilers pop what was there before the start only to restore a register, or to move rsp. So
// `pop %rax` in an epilogue fetches no result.
static bool pop(struct step step, struct operand to)
{
    step.size = WORD_SIZE;
    struct cells cells = get(step, (struct operand){OPERAND_BASED, RSP, 0});
    return move_stack_pointer(step, WORD_SIZE) &&
           put(step, to, cells.at[0].kind == TRACE_PLACE_STACK ? unknown : cells);
}

static bool extend(struct step step, unsigned from_size, bool is_signed)
{
    struct step source = {step.tracker, step.operation, from_size};
    return put(
        step, in_register(step.operation->reg),
        joined(get(source, step.operation->rm), from_size, is_signed ? unknown : constant(0)));
}

// Only fldt and fstpt copy a long double's bytes as they are.
static bool step_x87(struct step step)
{
    const struct operation *operation = step.operation;
    unsigned kind = operation->reg & 7;
    struct cells top = step.tracker->x87;
    step.tracker->x87 = unknown;
    if (operation->rm.kind == OPERAND_REGISTER)
        return operation->opcode != 0xdf || kind != 4; // fnstsw %ax
    if (operation->opcode == 0xdb && kind == 5 && !step.tracker->may_be_skipped)
        step.tracker->x87 = get(step, operation->rm);
    if (operation->opcode == 0xdb && kind == 7)
        return store(step.tracker, operation->rm, X87_SIZE, top);
    if ((operation->opcode == 0xd9 || operation->opcode == 0xdd) && kind == 3) // fstps, fstpl
        return store(step.tracker, operation->rm, operation->opcode == 0xd9 ? 4 : WORD_SIZE,
                     unknown);
    return kind == 0 || (operation->opcode == 0xdb && kind == 5); // these only read memory
}

// The opcodes from 0xf6 on, whose ModRM chooses the operation.
static bool step_group(struct step step)
{
    const struct operation *operation = step.operation;
    unsigned kind = operation->reg & 7;
    if (operation->opcode < 0xfe) // test, not, neg
        return kind == 0 || (kind < 4 && put(step, operation->rm, unknown));
    if (operation->opcode == 0xff && kind == 6)
        return push(step, get(step, operation->rm));
    return kind < 2 && put(step, operation->rm, unknown); // inc, dec
}

static bool has_byte_operands(uint8_t opcode)
{
    bool has_size_bit = opcode < 0x40 || (opcode >= 0x80 && opcode <= 0x8b) || opcode >= 0xc0;
    return has_size_bit ? !(opcode & 1) : opcode >= 0xb0 && opcode <= 0xb7;
}

static bool step_plain(struct step step)
{
    const struct operation *operation = step.operation;
    struct operand reg = in_register(operation->reg), rm = operation->rm;
    step.size = has_byte_operands(operation->opcode) ? 1 : step.size;
    switch (operation->opcode) {
    case 0x00 ... 0x3f:
        return calculate(step);
    case 0x50 ... 0x57:
        return push(step, get(step, rm));
    case 0x58 ... 0x5f:
        return pop(step, rm);
    case 0x63: // movslq
        return extend(step, 4, true);
    case 0x68:
    case 0x6a:
        return push(step, constant(operation->immediate));
    case 0x69: // imul
    case 0x6b:
        return put(step, reg, unknown);
    case 0x80 ... 0x83:
        return calculate_with_constant(step, operation->reg & 7, rm);
    case 0x84 ... 0x85: // test
    case 0xa8 ... 0xa9:
        return true;
    case 0x88 ... 0x89:
        return put(step, rm, get(step, reg));
    case 0x8a ... 0x8b:
        return put(step, reg, get(step, rm));
    case 0x8d: // lea
        return put(step, reg,
                   rm.kind == OPERAND_BASED
                       ? sum(step.tracker->general[rm.number], step.size, rm.displacement)
                       : unknown);
    case 0x98: // cltq, cwtl
        return put(step, in_register(RAX),
                   joined(step.tracker->general[RAX], step.size / 2, unknown));
    case 0xb0 ... 0xbf:
        return put(step, rm, constant(operation->immediate));
    case 0xc6 ... 0xc7:
        return (operation->reg & 7) == 0 && put(step, rm, constant(operation->immediate));
    case 0xc0 ... 0xc1: // shifts
    case 0xd0 ... 0xd3:
        return put(step, rm, unknown);
    case 0xc9: // leave
        step.size = WORD_SIZE;
        return put(step, in_register(RSP), step.tracker->general[RBP]) &&
               pop(step, in_register(RBP));
    case 0xd8 ... 0xdf:
        return step_x87(step);
    case 0xf6 ... 0xf7:
    case 0xfe ... 0xff:
        return step_group(step);
    default:
        return false;
    }
}

static struct cells get_vector(struct step step, struct operand from)
{
    return from.kind == OPERAND_REGISTER ? step.tracker->vector[from.number] : get(step, from);
}

// The rest of a register becomes unknown, whether the instruction keeps it or clears it.
static bool put_vector(struct step step, struct operand to, unsigned size, struct cells cells)
{
    if (to.kind != OPERAND_REGISTER)
        return store(step.tracker, to, size, cells);
    step.tracker->vector[to.number] = step.tracker->may_be_skipped ? unknown
                                      : size < TRACKED_SIZE        ? joined(cells, size, unknown)
                                                                   : cells;
    return true;
}

static bool move_vector(struct step step, bool is_load, unsigned size)
{
    struct operand reg = in_register(step.operation->reg), rm = step.operation->rm;
    return put_vector(step, is_load ? reg : rm, size, get_vector(step, is_load ? rm : reg));
}

static bool step_vector(struct step step)
{
    const struct operation *operation = step.operation;
    struct operand reg = in_register(operation->reg), rm = operation->rm;
    struct cells first = step.tracker->vector[operation->first_source];
    uint8_t opcode = operation->opcode, prefix = operation->prefix;
    step.size = operation->is_wide ? WORD_SIZE : 4;
    if (opcode >= 0x60 && opcode != 0xc6 && !prefix)                                // MMX
        return opcode == 0x77 && operation->is_vex && operation->vector_size == 16; // vzeroupper
    switch (opcode) {
    case 0x10 ... 0x11: // movups, movss, movsd
        return move_vector(step, opcode == 0x10,
                           prefix == 0xf3   ? 4
                           : prefix == 0xf2 ? WORD_SIZE
                                            : operation->vector_size);
    case 0x28 ... 0x29: // movaps, movdqa, movdqu
    case 0x6f:
    case 0x7f:
        return move_vector(step, opcode == 0x28 || opcode == 0x6f, operation->vector_size);
    case 0x13: // movlps, movq
    case 0xd6:
        return prefix < 0xf2 && move_vector(step, false, WORD_SIZE);
    case 0x6e: // movd and movq, with a general operand
        return put_vector(step, reg, step.size, get(step, rm));
    case 0x7e:
        return prefix == 0xf3 ? move_vector(step, true, WORD_SIZE)
                              : put(step, rm, get_vector(step, reg));
    case 0x14: // unpcklpd, movlhps and punpcklqdq join two words
    case 0x16:
    case 0x6c:
        return put_vector(step, reg, TRACKED_SIZE,
                          prefix == 0x66 || (opcode == 0x16 && !prefix)
                              ? joined(first, WORD_SIZE, get_vector(step, rm))
                              : unknown);
    case 0x57: // xorps, pxor
    case 0xef:
        return put_vector(step, reg, WORD_SIZE,
                          rm.kind == OPERAND_REGISTER && rm.number == operation->first_source
                              ? constant(0)
                              : unknown);
    case 0x2c ... 0x2d: // conversions to an integer
        return prefix >= 0xf2 && put(step, reg, unknown);
    case 0x2e ... 0x2f: // comparisons
        return true;
    case 0x12: // arithmetic, conversions and shuffles
    case 0x15:
    case 0x2a:
    case 0x51 ... 0x56:
    case 0x58 ... 0x6b:
    case 0x6d:
    case 0x70:
    case 0xc6:
        return put_vector(step, reg, 0, unknown);
    default:
        return false;
    }
}

static bool step_escaped(struct step step)
{
    const struct operation *operation = step.operation;
    switch (operation->is_vex ? 0 : operation->opcode) {
    case 0x1e: // endbr64
        return (operation->reg & 7) == 7;
    case 0x40 ... 0x4f: // cmov, imul
    case 0xaf:
        return put(step, in_register(operation->reg), unknown);
    case 0x90 ... 0x9f: // set
        step.size = 1;
        return put(step, operation->rm, unknown);
    case 0xb6 ... 0xb7: // movzx, movsx
    case 0xbe ... 0xbf:
        return extend(step, operation->opcode & 1 ? 2 : 1, operation->opcode >= 0xbe);
    default:
        return step_vector(step);
    }
}

bool tracker_step(struct tracker *tracker, const struct operation *operation)
{
    struct step step = {tracker, operation,
                        operation->is_wide          ? WORD_SIZE
                        : operation->prefix == 0x66 ? 2
                                                    : 4};
    if (operation->map == 3 && operation->opcode == 0x22) // pinsrd, pinsrq
        return put_vector(step, in_register(operation->reg), 0, unknown);
    return operation->map == 1 ? step_escaped(step)
                               : operation->map == 0 && !operation->is_vex && step_plain(step);
}
