// The operands of an x86-64 instruction, which the decoder of control flow passes over.
#ifndef CPROF_ARGUMENTS_OPERANDS_H
#define CPROF_ARGUMENTS_OPERANDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum operand_kind {
    OPERAND_REGISTER,
    OPERAND_BASED,    // memory at a register plus `displacement`
    OPERAND_RELATIVE, // the module's memory, at `displacement` from the next instruction
    OPERAND_GLOBAL,   // other memory of the module or of the thread, and so not on the stack
    OPERAND_ANYWHERE, // memory with any other kind of address
};

struct operand {
    enum operand_kind kind;
    unsigned number;
    int64_t displacement;
};

struct operation {
    unsigned map; // 0 for an opcode of one byte, 1 after 0f, 2 after 0f 38, 3 after 0f 3a
    uint8_t opcode;
    uint8_t prefix; // 0x66, 0xf2, 0xf3 or 0
    bool is_wide, has_rex, is_vex;
    unsigned vector_size;
    unsigned reg;          // ModRM's own register; its low three bits may extend the opcode
    unsigned first_source; // VEX's own register, or else `reg`
    struct operand rm;     // without ModRM: the register in the opcode's low three bits
    int64_t immediate;     // sign-extended

    // For the caller to set: what a relative operand holds, if it can never change.
    const uint8_t *constant;
    size_t constant_size;
};

// `size` is the instruction's exact length. False for EVEX. For the opcodes that moves.c does not
// know, the operands may mean nothing.
bool operation_decode(struct operation *operation, const uint8_t *bytes, size_t size);

#endif
