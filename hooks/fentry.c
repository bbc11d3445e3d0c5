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
HIDDEN void fentry_watched(struct saved *saved);
HIDDEN void return_slowly(struct saved *saved);
HIDDEN void return_watched(struct saved *saved);
HIDDEN void stub_slowly(const struct saved *saved);

static void exercise(unsigned calls)
{
    for (; calls > 0; calls--)
        private_fentry_function();
}

HOT_INLINE struct call call_of(const struct saved *saved)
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
    if (!dispatch_can_follow(true))
        return;
    if (!dispatch_enter_quickly(&call))
        dispatch_enter(&call, exercise);
    watched_enter_if_recorded(&call, saved_registers(saved));
}

void fentry_watched(struct saved *saved)
{
    struct call call = call_of(saved);

    watched_enter(&call, saved_registers(saved));
}

HOT_INLINE void leave(struct saved *saved, bool is_from_hot_path)
{
    struct call call = call_of(saved);
    const uintptr_t *registers = saved_registers(saved);
    bool returns = *(const uint8_t *)call.hook_site == RETURN;

    watched_exit(&call, registers, returns ? 0 : code_jump_target(call.hook_site, registers),
                 is_from_hot_path, exercise);
    if (calls_are_pairs() && !returns)
        light_jump(&call, code_read_jump(call.hook_site, registers));
}

void return_slowly(struct saved *saved)
{
    if (dispatch_can_follow(false))
        leave(saved, false);
}

void return_watched(struct saved *saved)
{
    leave(saved, true);
}

void stub_slowly(const struct saved *saved)
{
    light_stub(saved->hook_site);
}

#endif
