#include "analyzer/arguments/callers.h"

#include <stdlib.h>

#include "analyzer/base/memory.h"

enum { FURTHEST_READ = 16 };

// Which operands an instruction surely depends on.
enum { READS_REG = 1, READS_RM = 2, READS_BOTH = READS_REG | READS_RM, READS_RAX = 4 };

// `xor`, `sub` and `sbb` of a register with itself ignore its value, as do `or $-1` and `and $0`.
static unsigned plain_reads(const struct operation *operation)
{
    bool is_twice =
        operation->rm.kind == OPERAND_REGISTER && operation->rm.number == operation->reg;
    bool may_set = operation->immediate == 0 || operation->immediate == -1;
    switch (operation->opcode) {
    case 0x00 ... 0x3b:
        if ((operation->opcode & 7) >= 4)
            return may_set ? 0 : READS_RAX;
        return is_twice && operation->opcode >= 0x08 ? 0 : READS_BOTH;
    case 0x80 ... 0x83:
        return may_set && (operation->reg & 7) != 7 && (operation->reg & 7) != 0 ? 0 : READS_RM;
    case 0x84 ... 0x85:
        return READS_BOTH;
    case 0x88 ... 0x89:
        return READS_REG;
    case 0x63:
    case 0x69:
    case 0x6b:
    case 0x8a ... 0x8b:
    case 0xc0 ... 0xc1:
    case 0xf6 ... 0xf7:
        return READS_RM;
    case 0x3c ... 0x3d:
    case 0x98:
    case 0xa8 ... 0xa9:
        return READS_RAX;
    default:
        return 0;
    }
}

static unsigned general_reads(const struct operation *operation)
{
    if (operation->map != 1)
        return operation->map == 0 ? plain_reads(operation) : 0;
    switch (operation->opcode) {
    case 0x2a: // a conversion, movd, imul, movzx, movsx
    case 0x6e:
    case 0xaf:
    case 0xb6 ... 0xb7:
    case 0xbe ... 0xbf:
        return READS_RM;
    default:
        return 0;
    }
}

static unsigned vector_reads(const struct operation *operation)
{
    switch (operation->map == 1 ? operation->opcode : 0) {
    case 0x11: // stores
    case 0x29:
    case 0xd6:
        return READS_REG;
    case 0x7e:
        return operation->prefix == 0x66 ? READS_REG : READS_RM;
    case 0x10: // loads and conversions
    case 0x28:
    case 0x2c ... 0x2d:
    case 0x5a:
        return READS_RM;
    case 0x2e ... 0x2f: // comparisons
        return READS_BOTH;
    case 0x58 ... 0x59: // arithmetic
    case 0x5c ... 0x5f:
        return operation->is_vex ? READS_RM : READS_BOTH;
    default:
        return 0;
    }
}

static bool reads(const struct operation *operation, struct trace_place result)
{
    bool is_general = result.kind == TRACE_PLACE_REGISTER;
    unsigned read = is_general ? general_reads(operation) : vector_reads(operation);
    struct operand rm = operation->rm;
    return (read & READS_RAX) || ((read & READS_REG) && operation->reg == result.number) ||
           ((read & READS_RM) && rm.kind == OPERAND_REGISTER && rm.number == result.number) ||
           (is_general && rm.kind == OPERAND_BASED && rm.number == result.number);
}

// The tracker tells when the register has been overwritten.
static bool is_read_at(struct tracker *tracker, const struct code_reader *code, uint64_t at,
                       struct trace_place result)
{
    struct instruction each;
    struct operation operation;
    tracker_start(tracker, false);
    for (int count = 0; count < FURTHEST_READ; count++, at += each.size) {
        if (!code_decode(code, at, &each) || each.flow != FLOW_ONWARD ||
            !code_operands(code, &each, &operation) ||
            !places_equal(tracker_origin(tracker, result, 1, false), result))
            return false;
        if (reads(&operation, result))
            return true;
        if (!tracker_step(tracker, &operation))
            return false;
    }
    return false;
}

bool some_caller_reads(const struct code_reader *code, const struct range_map *callers,
                       uint64_t function, struct trace_place result)
{
    struct tracker *tracker = memory_allocate(1, sizeof *tracker);
    bool is_read = false;
    array_each(range, &callers->ranges) {
        struct instruction each;
        for (uint64_t at = range->start;
             result.kind && !is_read && at < range->end && code_decode(code, at, &each);) {
            at += each.size;
            is_read = each.flow == FLOW_CALL && each.target == function && at < range->end &&
                      is_read_at(tracker, code, at, result);
        }
    }
    free(tracker);
    return is_read;
}
