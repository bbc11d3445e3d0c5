#include "runtime/measure/patching.h"

#include "runtime/code/code.h"
#include "runtime/code/code_writing.h"
#include "runtime/code/modules.h"
#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"
#include "runtime/store/store.h"

enum { SLOTS = 1 << 15, MOST_USED = SLOTS / 2, FORGOTTEN = 1 };

#define NO_ADDRESS (UINT64_C(1) << 63)

// Read without the lock, so a slot never goes back to being empty.
static struct slot {
    uintptr_t function;
    uint64_t unloads; // the process's, when `module` was last known to hold the function
    uint16_t module;
} * slots; // mapped when the first function is throttled

static struct lock lock;
static uint64_t used, functions_throttled;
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

static struct slot *find(uintptr_t function)
{
    if (__atomic_load_n(&slots, __ATOMIC_ACQUIRE) == NULL)
        return NULL;
    struct slot *slot = slot_of(function);

    return function != 0 && __atomic_load_n(&slot->function, __ATOMIC_ACQUIRE) == function ? slot
                                                                                           : NULL;
}

static bool is_current(const struct slot *slot)
{
    return __atomic_load_n(&unloads.under_way, __ATOMIC_ACQUIRE) == 0 &&
           __atomic_load_n(&unloads.count, __ATOMIC_ACQUIRE) ==
               __atomic_load_n(&slot->unloads, __ATOMIC_RELAXED);
}

bool patching_was_throttled(uintptr_t function)
{
    return find(function) != NULL;
}

bool patching_is_throttled(uintptr_t function)
{
    const struct slot *slot = find(function);

    return slot != NULL && is_current(slot);
}

bool patching_confirm(uintptr_t function)
{
    uint64_t unload_count = __atomic_load_n(&unloads.count, __ATOMIC_ACQUIRE);
    struct slot *slot = patching_count() != 0 ? find(function) : NULL;

    if (slot == NULL || is_current(slot))
        return slot != NULL;
    if (module_id(module_at(function)) != slot->module) {
        __atomic_store_n(&slot->function, FORGOTTEN, __ATOMIC_RELEASE);
        return false;
    }
    __atomic_store_n(&slot->unloads, unload_count, __ATOMIC_RELAXED);
    return true;
}

// The slot is not current until it has been confirmed.
static bool insert(uintptr_t function, uint16_t module)
{
    lock_acquire(&lock);
    if (slots == NULL)
        __atomic_store_n(&slots, memory_map(SLOTS * sizeof *slots), __ATOMIC_RELEASE);
    struct slot *slot = slots != NULL ? slot_of(function) : NULL;
    bool added = slot != NULL && slot->function == 0 && used < MOST_USED;

    if (added) {
        used++;
        slot->module = module;
        slot->unloads = UINT64_MAX;
        __atomic_store_n(&slot->function, function, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
    return added;
}

// On x86-64, a throttled hook that is still called costs more than one that records.
static bool is_worth_it(void)
{
    static bool has_warned;

    if (ARCH_MACHINE != EM_X86_64 ||
        (!__atomic_load_n(&cannot_write, __ATOMIC_RELAXED) && code_is_writable()))
        return true;
    __atomic_store_n(&cannot_write, true, __ATOMIC_RELAXED);
    if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED))
        WARN("ignoring CPROF_THROTTLE: this process may not change its code. Calls are recorded as "
             "usual; --view exclude shows how to build without the hooks of tiny functions.");
    return false;
}

// Half of the room is left for the exits that follow.
bool patching_add(uintptr_t function, uint16_t module)
{
    if (patching_count() >= MOST_USED / 2 || patching_was_throttled(function) || !is_worth_it() ||
        !insert(function, module))
        return false;
    if (__atomic_fetch_add(&functions_throttled, 1, __ATOMIC_RELEASE) == 0)
        store_note_flag(TRACE_PROCESS_THROTTLED);
    return true;
}

void patching_follow_entry(uintptr_t hook_site)
{
    if (patching_count() != 0)
        insert(hook_site, module_id(module_at(hook_site)));
}

uint64_t patching_count(void)
{
    return __atomic_load_n(&functions_throttled, __ATOMIC_ACQUIRE);
}

// Notes that this function's jumps, when it is called from this place, have been seen to.
static uintptr_t jump_key(const struct call *call)
{
    return trace_hash_word(call->function, call->call_site) | NO_ADDRESS;
}

// The code that jumped to the exit hook: a compiler's clone of the function, if not itself.
static uintptr_t jumping_code(const struct call *call)
{
    uintptr_t called = code_called_before(call->call_site);

    return called != 0 ? called : call->function;
}

bool patching_can_remove_hook(const struct call *call)
{
    if (__atomic_load_n(&cannot_write, __ATOMIC_RELAXED))
        return false;
    return call->hook_site == call->call_site ? !patching_was_throttled(jump_key(call))
                                              : code_calls_hook(call->hook_site);
}

void patching_remove_hook(const struct call *call)
{
    bool done;

    if (call->hook_site == call->call_site) {
        uintptr_t code = jumping_code(call);
        const struct module *module = module_at(code);

        done = insert(jump_key(call), 0) || patching_was_throttled(jump_key(call));
        done = done && (module == NULL || code_remove_hook_jumps(code, module->frame_tables));
    } else {
        done = code_remove_hook_call(call->hook_site);
    }
    if (!done)
        __atomic_store_n(&cannot_write, true, __ATOMIC_RELAXED);
}

void patching_after_fork(void)
{
    lock = (struct lock){0};
    code_writing_after_fork();
}
