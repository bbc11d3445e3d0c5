#include "runtime/core/muting.h"

#include "runtime/core/modules.h"
#include "runtime/os/code.h"
#include "runtime/os/system.h"

enum { SLOTS = 1 << 14, MOST_USED = SLOTS / 2, FORGOTTEN = 1 };

// Read without the lock, so a slot never goes back to being empty.
static struct slot {
    uintptr_t function;
    const struct module *module;
    bool jumps_patched;
} slots[SLOTS];

static struct lock lock;
static uint64_t used, functions_muted;
static bool cannot_write;

// The slot that holds `function`, or the empty one where it would go.
static struct slot *slot_of(uintptr_t function)
{
    for (uint64_t index = function * TRACE_HASH_SEED >> 32;; index++) {
        uintptr_t found = __atomic_load_n(&slots[index % SLOTS].function, __ATOMIC_ACQUIRE);

        if (found == function || found == 0)
            return &slots[index % SLOTS];
    }
}

bool muting_holds(uintptr_t function)
{
    return function != 0 &&
           __atomic_load_n(&slot_of(function)->function, __ATOMIC_ACQUIRE) == function;
}

static bool insert(uintptr_t function)
{
    const struct module *module = module_at(function);

    lock_acquire(&lock);
    struct slot *slot = slot_of(function);
    bool added = slot->function == 0 && used < MOST_USED && module != NULL;

    if (added) {
        used++;
        slot->module = module;
        __atomic_store_n(&slot->function, function, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
    return added;
}

// Half of the room is left for the exits that follow.
bool muting_add(uintptr_t function)
{
    if (muting_count() >= MOST_USED / 2 || !insert(function))
        return false;
    __atomic_fetch_add(&functions_muted, 1, __ATOMIC_RELEASE);
    return true;
}

void muting_follow_entry(uintptr_t hook_site)
{
    if (muting_count() != 0)
        insert(hook_site);
}

uint64_t muting_count(void)
{
    return __atomic_load_n(&functions_muted, __ATOMIC_ACQUIRE);
}

bool muting_can_patch(const struct call *call)
{
    if (__atomic_load_n(&cannot_write, __ATOMIC_RELAXED))
        return false;
    return call->hook_site == call->call_site ? !slot_of(call->function)->jumps_patched
                                              : code_calls_hook(call->hook_site);
}

void muting_patch(const struct call *call)
{
    struct slot *slot = slot_of(call->function);
    bool jumped = call->hook_site == call->call_site;
    bool written = jumped ? code_remove_hook_jumps(call->function, slot->module->frame_tables)
                          : code_remove_hook_call(call->hook_site);

    slot->jumps_patched |= jumped;
    if (!written)
        __atomic_store_n(&cannot_write, true, __ATOMIC_RELAXED);
}

void muting_forget_unloaded(void)
{
    for (struct slot *slot = slots; muting_count() != 0 && slot < slots + SLOTS; slot++) {
        uintptr_t function = __atomic_load_n(&slot->function, __ATOMIC_ACQUIRE);

        if (function > FORGOTTEN && module_at(function) != slot->module)
            __atomic_store_n(&slot->function, FORGOTTEN, __ATOMIC_RELEASE);
    }
}

void muting_after_fork(void)
{
    lock = (struct lock){0};
}
