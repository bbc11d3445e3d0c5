// Goes through the x86-64 instructions of a loaded function, whose bounds come from .eh_frame.
//
// It takes no lock, and reads only the function and what its calls lead through.
#ifndef CPROF_CODE_FUNCTION_CODE_H
#define CPROF_CODE_FUNCTION_CODE_H

#include "runtime/code/modules.h"
#include "runtime/decode/instruction.h"

struct function_code {
    const struct module *module;
    uintptr_t start, end; // both 0 if no unwind table covers it
};

enum hook { HOOK_NONE, HOOK_ENTRY, HOOK_EXIT, HOOK_RETURN }; // the last is gcc's __return__

// The function that holds `address`, or its .cold part if that does.
struct function_code function_code_at(const struct module *module, uintptr_t address);

// Steps to the next instruction; from all zeros, to the first. False at the end, and at bytes that
// cannot be trusted to be an instruction: `at->address` is the function's end only in the first
// case.
bool function_code_next(const struct function_code *code, struct instruction *at);

// What a call or jump names: a function, a PLT entry, or the value of a slot that cannot change. 0
// for any other.
uintptr_t function_code_target(const struct function_code *code, const struct instruction *at);

// Which hook it leads to.
enum hook function_code_hook(const struct function_code *code, const struct instruction *at);

enum first_call {
    FIRST_CALL_OTHER,
    FIRST_CALL_HOOK,  // of an entry hook
    FIRST_CALL_GUARD, // the same, and every thread must make it to get any further
};

enum first_call function_code_first_call(const struct function_code *code);

#endif
