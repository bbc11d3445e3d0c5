// Goes through the x86-64 instructions of a loaded function, whose bounds come from .eh_frame.
//
// It takes no lock. A call that it finds may never run, and may lead nowhere: through a slot that
// is not relocated yet, say. So it reads only the function's own module.
#ifndef CPROF_CODE_FUNCTION_CODE_H
#define CPROF_CODE_FUNCTION_CODE_H

#include "runtime/code/modules.h"
#include "runtime/decode/instruction.h"

struct function_code {
    const struct module *module;
    uintptr_t start, end; // both 0 if no unwind table covers it
};

enum hook { HOOK_NONE, HOOK_ENTER, HOOK_EXIT, HOOK_FENTRY, HOOK_RETURN };

// The function that holds `address`, or its .cold part if that does.
struct function_code function_code_at(const struct module *module, uintptr_t address);

// Steps to the next instruction; from all zeros, to the first. False at the end, and at bytes that
// cannot be trusted to be an instruction: `at->address` is the function's end only in the first
// case.
bool function_code_next(const struct function_code *code, struct instruction *at);

// What a call or jump names: a function, a PLT entry, or the value of a slot that cannot change. 0
// for any other.
uintptr_t function_code_target(const struct function_code *code, const struct instruction *at);

// The slot of the PLT entry or link stub at this address in the module, or 0 if there is none.
uintptr_t function_code_plt_slot(const struct module *module, uintptr_t address);

// Where that leads for now, through the module's own PLT entries. It must not be read.
uintptr_t function_code_callee(const struct function_code *code, const struct instruction *at);

// Which hook it leads to.
enum hook function_code_hook(const struct function_code *code, const struct instruction *at);

// If the function starts with a call of __fentry__, and a jump past that leaves out nothing else:
// where to jump. Otherwise 0.
uintptr_t function_code_past_hook(const struct function_code *code);

enum first_call {
    FIRST_CALL_OTHER,
    FIRST_CALL_HOOK,  // of an entry hook
    FIRST_CALL_GUARD, // the same, and every thread must make it to get any further
};

enum first_call function_code_first_call(const struct function_code *code);

#endif
