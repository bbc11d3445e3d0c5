#include "runtime/code/function_code.h"

#include <string.h>

#include "runtime/code/code.h"
#include "runtime/code/frame_rules.h"
#include "runtime/os/attributes.h"
#include "runtime/os/system.h"

enum { BREAKPOINT = 0xcc, MOST_HOPS = 3, END_BRANCH_SIZE = 4, SMALLEST_PLT_ENTRY = 8 };

struct function_code function_code_at(const struct module *module, uintptr_t address)
{
    struct frame_rule rule = {0};

    if (module != NULL && ARCH_MACHINE == EM_X86_64)
        rule = frame_rule_find(module->frame_tables, address);
    return (struct function_code){module, rule.function, rule.function + rule.function_size};
}

// A debugger's breakpoint hides the byte that gives an instruction's length.
bool function_code_next(const struct function_code *code, struct instruction *at)
{
    at->address = at->address != 0 ? at->address + at->size : code->start;
    const uint8_t *bytes = (const uint8_t *)at->address;

    return at->address < code->end && *bytes != BREAKPOINT &&
           decode_x86_64(at, bytes, code->end - at->address);
}

// A function that only jumps through a pointer of the program's starts like a PLT entry, but is
// shorter than any. A linker may give a PLT no unwind table.
uintptr_t function_code_plt_slot(const struct module *module, uintptr_t address)
{
    if (module == NULL || address < module->start || address >= module->end)
        return 0;
    struct frame_rule rule = frame_rule_find(module->frame_tables, address);

    if (rule.function == 0
            ? !system_is_readable(address)
            : rule.function_size % SMALLEST_PLT_ENTRY != 0 && !code_is_profiler(rule.function))
        return 0;
    uintptr_t slot = code_jump_slot(address);

    return slot >= module->start && slot < module->end ? slot : 0;
}

// The look at the unwind tables keeps data in the code from being taken for a call.
uintptr_t function_code_target(const struct function_code *code, const struct instruction *at)
{
    const struct module *module = code->module;

    if (at->slot != 0)
        return at->slot >= module->fixed_start && at->slot + sizeof at->slot <= module->fixed_end
                   ? *(const uintptr_t *)at->slot
                   : 0;
    if (at->target == 0 || (at->target > code->start && at->target < code->end))
        return 0;
    return frame_rule_find(module->frame_tables, at->target).function == at->target ||
                   function_code_plt_slot(module, at->target) != 0
               ? at->target
               : 0;
}

uintptr_t function_code_callee(const struct function_code *code, const struct instruction *at)
{
    uintptr_t target = function_code_target(code, at), slot;

    for (int hop = 0; hop < MOST_HOPS && (slot = function_code_plt_slot(code->module, target)) != 0;
         hop++)
        target = *(const uintptr_t *)slot;
    return target;
}

enum hook function_code_hook(const struct function_code *code, const struct instruction *at)
{
#if defined(__x86_64__)
    extern EXPORT void cprof_hook_enter(void), cprof_hook_exit(void);
    extern EXPORT void cprof_hook_fentry(void), cprof_hook_return(void);
    uintptr_t callee = function_code_callee(code, at);

    return callee == (uintptr_t)cprof_hook_enter    ? HOOK_ENTER
           : callee == (uintptr_t)cprof_hook_exit   ? HOOK_EXIT
           : callee == (uintptr_t)cprof_hook_fentry ? HOOK_FENTRY
           : callee == (uintptr_t)cprof_hook_return ? HOOK_RETURN
                                                    : HOOK_NONE;
#else
    (void)code, (void)at;
    return HOOK_NONE;
#endif
}

uintptr_t function_code_past_hook(const struct function_code *code)
{
    struct instruction at = {0};
    bool has_landing_mark =
        code->end - code->start > END_BRANCH_SIZE &&
        memcmp((const void *)code->start, "\xf3\x0f\x1e\xfa", END_BRANCH_SIZE) == 0;

    // mold pads a call that it has made direct with a NOP before it.
    bool is_read = (!has_landing_mark || function_code_next(code, &at)) &&
                   function_code_next(code, &at) &&
                   (at.flow != FLOW_NOTHING || at.size != 1 || function_code_next(code, &at));

    return is_read && at.flow == FLOW_CALL && function_code_hook(code, &at) == HOOK_FENTRY
               ? at.address + at.size
               : 0;
}

// A .cold part begins with its function's frame in place, and may be entered anywhere.
static bool begins_without_frame(const struct function_code *code)
{
    struct frame_rule rule = frame_rule_find(code->module->frame_tables, code->start);

    return rule.base == BASE_SP && rule.end_offset == sizeof(uintptr_t);
}

enum first_call function_code_first_call(const struct function_code *code)
{
    struct instruction at = {0};
    uintptr_t furthest = 0; // that a branch leads to

    while (function_code_next(code, &at)) {
        enum hook hook = at.flow == FLOW_CALL ? function_code_hook(code, &at) : HOOK_NONE;

        if (hook == HOOK_ENTER || hook == HOOK_FENTRY)
            return furthest <= at.address && begins_without_frame(code) ? FIRST_CALL_GUARD
                                                                        : FIRST_CALL_HOOK;
        if (at.flow == FLOW_CALL)
            break;
        if (at.flow == FLOW_BRANCH || at.flow == FLOW_JUMP) {
            uintptr_t target = at.target >= code->start ? at.target : UINTPTR_MAX;

            furthest = target > furthest ? target : furthest;
        }
    }
    return FIRST_CALL_OTHER;
}
