// Enough of x86-64 and aarch64 machine code to follow its control flow.
//
// The analyzer uses this too. It calls only the <string.h> functions that the runtime has copies
// of.
#ifndef CPROF_DECODE_INSTRUCTION_H
#define CPROF_DECODE_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
    FLOW_ONWARD,
    FLOW_NOTHING, // goes on too, but may be mere padding
    FLOW_CALL,
    FLOW_BRANCH, // jumps or goes on
    FLOW_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
};

// A call or jump with neither `target` nor `slot` goes through a register, or a computed address.
struct instruction {
    uint64_t address;
    uint64_t target;
    uint64_t slot;     // the fixed address that holds its target
    uint64_t constant; // of 64 bits, which it loads: the large code model names functions so
    uint8_t size;
    enum flow flow;
};

// Where a call or jump leads.
struct destination {
    const char *symbol; // as linked; NULL if unknown
    uint64_t address;   // 0 if unknown, or left to the loader
};

// Each decodes the instruction whose `address` is set. False if it is unknown, or cut short.
bool decode_x86_64(struct instruction *instruction, const uint8_t *bytes, size_t size);
bool decode_aarch64(struct instruction *instruction, const uint8_t *bytes, size_t size);

// The slot through which the PLT entry at `address` jumps; 0 if the code there is none.
uint64_t plt_slot_x86_64(uint64_t address, const uint8_t *bytes, size_t size);
uint64_t plt_slot_aarch64(uint64_t address, const uint8_t *bytes, size_t size);

// The lowest `bits` of `value`, as a signed number.
static inline uint64_t sign_extended(uint64_t value, unsigned bits)
{
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

#endif
