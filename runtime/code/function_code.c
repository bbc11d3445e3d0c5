#include "runtime/code/function_code.h"

#include "runtime/code/code.h"
#include "runtime/code/frame_rules.h"
#include "runtime/os/attributes.h"
#include "runtime/os/system.h"

enum { BREAKPOINT = 0xcc };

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

// The look at the unwind tables keeps data in the code from being taken for a call. A linker may
// give a PLT none.
uintptr_t function_code_target(const struct function_code *code, const struct instruction *at)
{
    const struct module *module = code->module;

    if (at->slot != 0)
        return at->slot >= module->fixed_start && at->slot + sizeof at->slot <= module->fixed_end
                   ? *(const uintptr_t *)at->slot
                   : 0;
    if (at->target < module->start || at->target >= module->end ||
        (at->target > code->start && at->target < code->end))
        return 0;
    uintptr_t function = frame_rule_find(module->frame_tables, at->target).function;

    if (function == at->target)
        return at->target;
    return (function != 0 || system_is_readable(at->target)) && code_is_plt_entry(at->target)
               ? at->target
               : 0;
}

enum hook function_code_hook(const struct function_code *code, const struct instruction *at)
{
#if defined(__x86_64__)
    extern EXPORT void cprof_hook_enter(void), cprof_hook_exit(void);
    extern EXPORT void cprof_hook_fentry(void), cprof_hook_return(void);
    uintptr_t target = at->flow == FLOW_CALL || at->flow == FLOW_JUMP
                           ? code_follow(function_code_target(code, at))
                           : 0;

    if (target == (uintptr_t)cprof_hook_enter || target == (uintptr_t)cprof_hook_fentry)
        return HOOK_ENTRY;
    if (target == (uintptr_t)cprof_hook_exit)
        return HOOK_EXIT;
    if (target == (uintptr_t)cprof_hook_return)
        return HOOK_RETURN;
#else
    (void)code, (void)at;
#endif
    return HOOK_NONE;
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

    if (code->start == 0)
        return FIRST_CALL_OTHER;
    if (code_fentry_site(code->start) != 0)
        return FIRST_CALL_GUARD;
    while (function_code_next(code, &at)) {
        if (at.flow == FLOW_CALL && function_code_hook(code, &at) != HOOK_ENTRY)
            break;
        if (at.flow == FLOW_CALL)
            return furthest <= at.address && begins_without_frame(code) ? FIRST_CALL_GUARD
                                                                        : FIRST_CALL_HOOK;
        if (at.flow == FLOW_BRANCH || at.flow == FLOW_JUMP) {
            uintptr_t target = at.target >= code->start ? at.target : UINTPTR_MAX;

            furthest = target > furthest ? target : furthest;
        }
    }
    return FIRST_CALL_OTHER;
}
