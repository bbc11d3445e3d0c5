// The hooks of gcc's -mfentry, for the calls that their assembly passes on.
#include "hooks/saved_registers.h"
#include "runtime/code/code.h"
#include "runtime/entry/dispatch.h"
#include "runtime/entry/light.h"
#include "runtime/entry/watched.h"
#include "runtime/record/records.h"

#if defined(__x86_64__)

enum { RETURN = 0xc3 };

HIDDEN void private_fentry_function(void);
HIDDEN void fentry_slowly(struct saved *saved);
HIDDEN void return_slowly(struct saved *saved);
HIDDEN void stub_slowly(const struct saved *saved);

static void exercise(unsigned calls)
{
    for (; calls > 0; calls--)
        private_fentry_function();
}

static struct call call_of(const struct saved *saved)
{
    return (struct call){saved->hook_site,
                         saved->call_site,
                         (uintptr_t)&saved->call_site,
                         saved->registers[FP],
                         saved->hook_site,
                         true,
                         0};
}

void fentry_slowly(struct saved *saved)
{
    struct call call = call_of(saved);

    // A nested function pushes its static chain around the call.
    if (code_pops_static_chain(call.hook_site)) {
        call.sp += sizeof call.call_site;
        call.call_site = *(const uintptr_t *)call.sp;
    }
    if (dispatch_can_follow(true))
        watched_enter(&call, saved_registers(saved), exercise);
}

void return_slowly(struct saved *saved)
{
    struct call call = call_of(saved);

    if (!dispatch_can_follow(false))
        return;
    const uintptr_t *registers = saved_registers(saved);

    watched_exit(&call, registers, exercise);
    if (calls_are_pairs() && *(const uint8_t *)call.hook_site != RETURN)
        light_jump(&call, code_read_jump(call.hook_site, registers));
}

void stub_slowly(const struct saved *saved)
{
    light_stub(saved->hook_site);
}

#endif
