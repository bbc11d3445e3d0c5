#include "runtime/pairs/patcher.h"

#include <linux/membarrier.h>

#include "runtime/code/code.h"
#include "runtime/code/frame_rules.h"
#include "runtime/code/function_code.h"
#include "runtime/code/stubs.h"
#include "runtime/hot/hot.h"
#include "runtime/os/memory.h"
#include "runtime/os/threading.h"
#include "runtime/watch/watches.h"

enum {
    BUCKETS = 1 << 14,
    PAGE = 4096,
    // A page that has been written may stay a mapping of its own, and a process may have 65,530.
    MOST_PAGES = 8192,
    MOST_COLD_PARTS = 4,

    CALL = 0xe8,
    JUMP = 0xe9,
    RETURN = 0xc3,
    PADDING = 0x67,        // a prefix that means nothing to a call or jump
    TEST_IMMEDIATE = 0xa9, // this and the next: as in code_remove_hook_call
    TEST_MEMORY = 0x85,
    CALL_SIZE = 5,
};

// Where functions are watched, any function's exit hooks may be wanted again while threads run in
// it. So each is taken out by changing a single byte, or else by a stub.
struct removed_exit {
    struct removed_exit *next;
    struct stub *stub; // or NULL
    const uint8_t *at;
    uint8_t original, present;
};

// A function that has been seen; or with no module, a page that has been written.
struct patched {
    struct patched *next;
    uintptr_t address;
    const struct module *module;
    // Its library may be unloaded and come back as it was. One changed word tells.
    const uint8_t *witness;
    uint32_t original;
    struct stub_batch batch;
    bool is_claimed;  // for patching
    bool keeps_exits; // this and the next are only in the `owner`
    struct removed_exit *exits;
    struct patched *owner; // itself, unless it is a .cold part
};

static struct lock lock;
static struct arena arena;
static struct patched **buckets;
static unsigned pages_written;
static bool is_stopped, has_stubs, keeps_entries;

void patcher_stop(void)
{
    __atomic_store_n(&is_stopped, true, __ATOMIC_SEQ_CST);
}

void patcher_start(void)
{
    // valgrind would go on running its translation of the old code.
    if (ARCH_MACHINE != EM_X86_64 || arch_is_valgrind()) {
        patcher_stop();
        return;
    }
    uintptr_t base = arch_thread_pointer();

    // At a fork, another thread may have been patching. What it wrote is whole, but not the arena.
    lock = (struct lock){0};
    arena = (struct arena){0};
    has_stubs = stubs_start((struct stub_storage){(int32_t)((uintptr_t)&hot.stub_key - base),
                                                  (int32_t)((uintptr_t)&hot.stub_counters - base)});
    if (buckets == NULL && (buckets = memory_map(BUCKETS * sizeof(struct patched *))) == NULL)
        patcher_stop();
    SYSTEM(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE);
}

static struct patched **bucket_of(uintptr_t address)
{
    return &buckets[(address * TRACE_HASH_SEED >> 32) % BUCKETS];
}

// It needs no lock.
static struct patched *find(const struct module *module, uintptr_t address)
{
    struct patched *found = __atomic_load_n(bucket_of(address), __ATOMIC_ACQUIRE);

    while (found != NULL && (found->address != address || found->module != module))
        found = found->next;
    return found;
}

// NULL if memory has run out.
static struct patched *find_or_add(const struct module *module, uintptr_t address, bool *is_new)
{
    struct patched *found = find(module, address);

    *is_new = found == NULL;
    if (found == NULL && (found = arena_allocate(&arena, sizeof *found)) != NULL) {
        *found = (struct patched){
            .next = *bucket_of(address), .address = address, .module = module, .owner = found};
        __atomic_store_n(bucket_of(address), found, __ATOMIC_RELEASE);
    }
    return found;
}

bool patcher_must_keep_entries(void)
{
    return __atomic_load_n(&keeps_entries, __ATOMIC_SEQ_CST);
}

void patcher_keep_entries(void)
{
    if (!__atomic_exchange_n(&keeps_entries, true, __ATOMIC_SEQ_CST) && epoch_has_begun())
        stubs_change_key();
}

void patcher_note_writable(uintptr_t start, size_t size)
{
    for (size_t page = 0; buckets != NULL && page < MOST_PAGES && page * PAGE < size; page++) {
        if (find(NULL, start + page * PAGE) != NULL)
            patcher_keep_entries();
    }
}

static bool may_write_pages(const struct function_code *code)
{
    bool is_new;

    for (uintptr_t page = code->start / PAGE * PAGE; page < code->end; page += PAGE) {
        if (pages_written >= MOST_PAGES || find_or_add(NULL, page, &is_new) == NULL)
            return false;
        pages_written += is_new;
    }
    return true;
}

// The work on one function, or on its .cold part.
struct patch {
    struct function_code code;
    struct patched *entry;
    uint32_t stubs_wanted; // at most, until the batch is begun
    struct stub_batch batch;
};

typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

// Replaces an instruction by one store, so that a fork cannot copy half of it. The word ends with
// the instruction; in the first few bytes of a .cold part, it starts with the part.
static void replace(struct patch *patch, const struct instruction *at, uint64_t bytes)
{
    uintptr_t address = at->address + at->size - sizeof bytes;

    address = address > patch->code.start ? address : patch->code.start;
    unsigned shift = 8 * (unsigned)(at->address - address);
    uint64_t mask = (UINT64_MAX >> (64 - 8 * at->size)) << shift;
    volatile unaligned_word *word = (unaligned_word *)address;
    uint64_t original = *word;

    *word = (original & ~mask) | (bytes << shift & mask);
    if (patch->entry->witness == NULL) {
        patch->entry->witness = (const uint8_t *)at->address + at->size - sizeof(uint32_t);
        patch->entry->original =
            (uint32_t)(original >> (shift + 8 * (at->size - sizeof(uint32_t))));
    }
}

static bool has_come_back(const struct patched *entry)
{
    uint32_t present;

    if (entry->witness == NULL)
        return false;
    __builtin_memcpy(&present, entry->witness, sizeof present);
    return present == entry->original;
}

// These fill the five or six bytes of a call.
static uint64_t no_operation(unsigned size)
{
    return size == CALL_SIZE ? 0x0000441f0f : 0x0000441f0f66;
}

static uint64_t return_at_once(unsigned size)
{
    return RETURN | (size == CALL_SIZE ? UINT64_C(0x00401f0f) : no_operation(CALL_SIZE)) << 8;
}

static uint64_t transfer(const struct instruction *at, uint8_t opcode, uintptr_t target)
{
    uint64_t bytes = opcode | (uint64_t)(uint32_t)(target - at->address - at->size) << 8;

    return at->size == CALL_SIZE ? bytes : PADDING | bytes << 8;
}

// Returns the stub's address, or 0. What another module's function is like is found out at the
// first call. One of this module's needs no stub if its hooks count it, unless the stub can leave
// the hook out.
static uintptr_t stub_for(struct patch *patch, const struct instruction *at)
{
    const struct module *module = patch->code.module;
    struct stub stub = {.site = at->address + at->size,
                        .target = function_code_target(&patch->code, at),
                        .slot = at->slot,
                        .is_tail = at->flow == FLOW_JUMP,
                        .is_in_executable = module->executable};
    uintptr_t plt_slot = at->slot == 0 ? function_code_plt_slot(module, stub.target) : 0;

    if (stub.target == 0 || code_is_interface(function_code_callee(&patch->code, at)))
        return 0;
    if (plt_slot != 0 && !code_prepares_jump(stub.target))
        stub.slot = plt_slot;
    if (plt_slot == 0 && at->slot == 0) {
        if (watches_find(stub.target, module) != NULL)
            return 0;
        struct function_code callee = function_code_at(module, stub.target);

        stub.past_hook = function_code_past_hook(&callee);
        stub.keeps_r11 = stub.past_hook == 0;
        if (stub.keeps_r11 && function_code_first_call(&callee) != FIRST_CALL_OTHER)
            return 0;
    }
    uintptr_t former = stubs_search(&patch->entry->batch, &stub);

    if (former == 0 && patch->stubs_wanted != 0) {
        stubs_begin(&patch->batch, module->start, module->end, patch->stubs_wanted);
        patch->stubs_wanted = 0;
    }
    return former != 0 ? former : stubs_add(&patch->batch, stub);
}

// gcc's exit hook comes just before a return or a tail jump. The jump itself may be too short to
// reach a stub, so the hook's call takes its place.
static void patch_return_hook(struct patch *patch, const struct instruction *hook)
{
    struct instruction next = *hook;

    if (!function_code_next(&patch->code, &next))
        return;
    uintptr_t stub = next.flow == FLOW_JUMP ? stub_for(patch, &next) : 0;

    if (stub != 0)
        replace(patch, hook, transfer(hook, JUMP, stub));
    else if (next.flow == FLOW_RETURN && next.size == 1)
        replace(patch, hook, return_at_once(hook->size));
    else if (next.flow != FLOW_JUMP)
        replace(patch, hook, no_operation(hook->size));
}

static void remove_exit_for_now(struct patch *patch, const struct instruction *hook, enum hook kind)
{
    struct patched *owner = patch->entry->owner;
    struct instruction next = *hook;
    struct removed_exit *exit = owner->keeps_exits ? NULL : arena_allocate(&arena, sizeof *exit);

    if (exit == NULL || (kind == HOOK_RETURN && !function_code_next(&patch->code, &next)))
        return;
    uint8_t *at = (uint8_t *)hook->address;

    if (kind == HOOK_RETURN && next.flow == FLOW_JUMP) {
        uintptr_t stub = stub_for(patch, &next);

        if (stub == 0)
            return;
        replace(patch, hook, transfer(hook, JUMP, stub));
        *exit = (struct removed_exit){owner->exits, .stub = (struct stub *)stubs_find(stub)};
    } else {
        bool returns = kind == HOOK_RETURN ? next.flow == FLOW_RETURN && next.size == 1
                                           : hook->flow == FLOW_JUMP;

        at += returns || hook->slot != 0 ? 0 : hook->size - CALL_SIZE;
        *exit = (struct removed_exit){owner->exits, NULL, at, *at,
                                      returns           ? RETURN
                                      : hook->slot != 0 ? TEST_MEMORY
                                                        : TEST_IMMEDIATE};
        *at = exit->present;
    }
    owner->exits = exit;
}

static bool is_replaceable(const struct instruction *at)
{
    return (at->flow == FLOW_CALL || at->flow == FLOW_JUMP) && (at->target | at->slot) != 0 &&
           (at->size == CALL_SIZE || at->size == CALL_SIZE + 1);
}

static void patch_instruction(struct patch *patch, const struct instruction *at)
{
    enum hook hook = function_code_hook(&patch->code, at);
    uintptr_t stub = hook == HOOK_NONE && at->flow == FLOW_CALL ? stub_for(patch, at) : 0;

    if (stub != 0)
        replace(patch, at, transfer(at, CALL, stub));
    else if (hot.watcher != NULL &&
             (hook == HOOK_EXIT || (hook == HOOK_RETURN && at->flow == FLOW_CALL)))
        remove_exit_for_now(patch, at, hook);
    else if (hook == HOOK_EXIT)
        replace(patch, at,
                at->flow == FLOW_JUMP ? return_at_once(at->size) : no_operation(at->size));
    else if (hook == HOOK_RETURN && at->flow == FLOW_CALL)
        patch_return_hook(patch, at);
}

struct survey {
    uint32_t transfers; // calls and jumps that leave the function
    unsigned cold_count;
    struct function_code cold[MOST_COLD_PARTS];
};

// Only its own function leads into a part that runs in that function's frame.
static void note_cold_part(const struct function_code *code, uintptr_t target,
                           struct survey *survey)
{
    struct frame_rule rule = frame_rule_find(code->module->frame_tables, target);

    for (unsigned i = 0; i < survey->cold_count; i++) {
        if (survey->cold[i].start == rule.function)
            return;
    }
    if (rule.function != 0 && survey->cold_count < MOST_COLD_PARTS &&
        (rule.base == BASE_FP || (rule.base == BASE_SP && rule.end_offset > 8)) &&
        function_code_plt_slot(code->module, target) == 0)
        survey->cold[survey->cold_count++] = function_code_at(code->module, target);
}

// False unless all of it is instructions.
static bool make_survey(const struct function_code *code, struct survey *survey)
{
    struct instruction at = {0};

    while (function_code_next(code, &at)) {
        bool leaves = at.target != 0 && (at.target <= code->start || at.target >= code->end);

        survey->transfers += leaves || at.slot != 0;
        if (leaves && at.flow != FLOW_CALL && at.target != code->start)
            note_cold_part(code, at.target, survey);
    }
    return at.address == code->end;
}

static void patch_part(const struct function_code *code, struct patched *entry,
                       struct survey *survey)
{
    struct patch patch = {.code = *code, .entry = entry};
    size_t size = code->end - code->start;
    struct open_code open;

    size = size > sizeof(uint64_t) ? size : sizeof(uint64_t);
    if (!make_survey(code, survey) || !may_write_pages(code) ||
        !code_open(&open, code->start, size))
        return;
    if (open.size == 0)
        patcher_keep_entries();
    patch.stubs_wanted = has_stubs ? survey->transfers : 0;
    for (struct instruction at = {0}; function_code_next(code, &at);) {
        if (is_replaceable(&at))
            patch_instruction(&patch, &at);
    }
    stubs_end(&patch.batch);
    if (entry->batch.area == NULL)
        entry->batch = patch.batch;
    code_close(&open);
}

// The function's entry, if it has to be patched.
static struct patched *claim(const struct function_code *code)
{
    bool is_new;
    struct patched *entry = find_or_add(code->module, code->start, &is_new);

    if (entry == NULL)
        patcher_stop();
    if (entry == NULL || (entry->is_claimed && !has_come_back(entry)))
        return NULL;
    entry->is_claimed = true;
    return entry;
}

static void patch_function(const struct function_code *code)
{
    struct survey survey = {0};
    struct patched *entry, *part;

    if (function_code_first_call(code) != FIRST_CALL_GUARD || (entry = claim(code)) == NULL)
        return;
    patch_part(code, entry, &survey);
    for (unsigned i = 0; i < survey.cold_count; i++) {
        if ((part = claim(&survey.cold[i])) == NULL)
            continue;
        part->owner = entry;
        patch_part(&survey.cold[i], part, &(struct survey){0});
    }
    // Another processor may have fetched the old code, though it has not run it.
    if (!threading_is_alone())
        SYSTEM(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
}

// A thread that comes while the last function is being patched must still wait for that.
void patcher_patch(struct module *module, uintptr_t hook_site)
{
    struct function_code code = function_code_at(module, hook_site - 1);

    lock_acquire(&lock);
    if (code.start != 0 && !__atomic_load_n(&is_stopped, __ATOMIC_SEQ_CST))
        patch_function(&code);
    lock_release(&lock);
}

bool patcher_keep_exits(struct module *module, uintptr_t address,
                        void (*forget)(const struct stub *stub, void *context), void *context)
{
    struct function_code code = function_code_at(module, address);
    bool is_new, are_kept = true, has_written = false;

    if (code.start == 0 || buckets == NULL) // it is never patched
        return true;
    lock_acquire(&lock);
    struct patched *entry = find_or_add(module, code.start, &is_new);

    for (struct removed_exit *exit = entry != NULL ? entry->owner->exits : NULL; exit != NULL;
         exit = exit->next) {
        if (exit->stub != NULL) {
            for (int place = 0; place <= exit->stub->keeps_r11; place++) // as stubs_add fills them
                __atomic_store_n(&exit->stub[place].keeps_exit, true, __ATOMIC_RELAXED);
            forget(exit->stub, context);
        } else if (*exit->at == exit->present) {
            are_kept &= code_write_byte(exit->at, exit->original);
            has_written = true;
        }
    }
    if (entry != NULL)
        entry->owner->keeps_exits = true;
    if (has_written && !threading_is_alone())
        SYSTEM(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    lock_release(&lock);
    return entry != NULL && are_kept;
}
