#include "runtime/decode/instruction.h"

#include <string.h>

enum { SIZE = 4 };

#define BRANCH_TARGET_MARK 0xd503245f // bti c

static const struct {
    uint32_t mask, bits;
    enum flow flow;
    unsigned shift, width; // of the distance to the target, in instructions
} kinds[] = {
    {0xfc000000, 0x94000000, FLOW_CALL, 0, 26},   // bl
    {0xfc000000, 0x14000000, FLOW_JUMP, 0, 26},   // b
    {0xff000000, 0x54000000, FLOW_BRANCH, 5, 19}, // b.cond
    {0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19}, // cbz, cbnz
    {0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14}, // tbz, tbnz
    {0xfefff000, 0xd61f0000, FLOW_JUMP, 0, 0},    // br, and its authenticating forms
    {0xfefff000, 0xd63f0000, FLOW_CALL, 0, 0},    // blr, likewise
    {0xfffff000, 0xd65f0000, FLOW_RETURN, 0, 0},  // ret, likewise
    {0xffe0001f, 0xd4200000, FLOW_TRAP, 0, 0},    // brk
    {0xffffffff, 0xd503201f, FLOW_NOTHING, 0, 0}, // nop
};

static uint32_t word_at(const uint8_t *bytes, size_t size, size_t index)
{
    uint32_t word = 0;
    if (size >= (index + 1) * SIZE)
        memcpy(&word, bytes + index * SIZE, SIZE);
    return word;
}

bool decode_aarch64(struct instruction *instruction, const uint8_t *bytes, size_t size)
{
    uint32_t word = word_at(bytes, size, 0);
    *instruction = (struct instruction){.address = instruction->address, .size = SIZE};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if ((word & kinds[i].mask) != kinds[i].bits)
            continue;
        instruction->flow = kinds[i].flow;
        if (kinds[i].width)
            instruction->target =
                instruction->address + sign_extended(word >> kinds[i].shift, kinds[i].width) * SIZE;
    }
    return size >= SIZE;
}

// An entry starts with `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`.
uint64_t plt_slot_aarch64(uint64_t address, const uint8_t *bytes, size_t size)
{
    size_t first = word_at(bytes, size, 0) == BRANCH_TARGET_MARK;
    uint32_t page = word_at(bytes, size, first), load = word_at(bytes, size, first + 1);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = sign_extended((page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3), 21);
    return (((address + first * SIZE) >> 12) + pages) << 12 | (uint64_t)(load >> 10 & 0xfff) << 3;
}
