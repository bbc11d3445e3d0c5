#include "runtime/entry/light.h"

#include "runtime/entry/dispatch.h"
#include "runtime/pairs/patcher.h"
#include "runtime/process/slow_path.h"

static void count_jump(struct slow_path *pass, const void *jump)
{
    pairs_jump(&pass->thread->pairs, jump);
    slow_path_refresh(pass, NULL);
}

// If this cannot be counted, a callee with hooks still counts itself.
void light_jump(const struct call *call, uintptr_t target)
{
    struct jump jump = {call->hook_site, target, call->call_site};

    if (target != 0 && !pairs_jump_quickly(&jump, hot_open_mode()) && slow_path_is_possible())
        slow_path_run(0, 0, count_jump, &jump);
}

static void count_stub(struct slow_path *pass, const void *stub)
{
    pairs_stub(&pass->thread->pairs, stub);
    slow_path_refresh(pass, NULL);
}

// Whatever happens here, a callee with hooks goes on to count this call itself.
void light_stub(uintptr_t address)
{
    const struct stub *stub = stubs_find(address);

    if ((stub->past_hook == 0 || !patcher_must_keep_entries()) && dispatch_can_follow(false) &&
        slow_path_is_possible())
        slow_path_run(0, 0, count_stub, stub);
}
