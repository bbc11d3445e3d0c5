// What the hooks' assembly on x86-64 passes to the C: see call_with_registers.
#ifndef CPROF_HOOKS_SAVED_REGISTERS_H
#define CPROF_HOOKS_SAVED_REGISTERS_H

#include <stdint.h>

enum { SP = 4, FP = 5, SECOND_ARGUMENT = 6, FIRST_ARGUMENT = 7 };

struct saved {
    uintptr_t registers[16]; // in the order of their encoding
    uintptr_t hook_site;
    uintptr_t call_site; // only for the hooks of -mfentry
};

// With the stack pointer as it will be once the hook has returned.
static inline const uintptr_t *saved_registers(struct saved *saved)
{
    saved->registers[SP] = (uintptr_t)&saved->call_site;
    return saved->registers;
}

#endif
