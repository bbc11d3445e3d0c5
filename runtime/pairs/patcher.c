#include "runtime/pairs/patcher.h"

#include <linux/membarrier.h>
#include <sys/single_threaded.h>

#include "runtime/code/code.h"
#include "runtime/code/frame_rules.h"
#include "runtime/code/function_code.h"
#include "runtime/code/stubs.h"
#include "runtime/hot/hot.h"
#include "runtime/os/memory.h"

enum {
    BUCKETS = 1 << 14,
    PAGE = 4096,
    // A page that has been written may stay a mapping of its own, and a process may have 65,530.
    MOST_PAGES = 8192,
    MOST_COLD_PARTS = 4,

    CALL = 0xe8,
    JUMP = 0xe9,
    RETURN = 0xc3,
    PADDING = 0x67, // a prefix that means nothing to a call or jump
    CALL_SIZE = 5,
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
};

static struct lock lock;
static struct arena arena;
static struct patched **buckets;
static unsigned pages_written;
static bool is_stopped, has_stubs;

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

// NULL if memory has run out.
static struct patched *find_or_add(const struct module *module, uintptr_t address, bool *is_new)
{
    struct patched **bucket = &buckets[(address * TRACE_HASH_SEED >> 32) % BUCKETS];
    struct patched *found = *bucket;

    while (found != NULL && (found->address != address || found->module != module))
        found = found->next;
    *is_new = found == NULL;
    if (found == NULL && (found = arena_allocate(&arena, sizeof *found)) != NULL) {
        *found = (struct patched){.next = *bucket, .address = address, .module = module};
        __atomic_store_n(bucket, found, __ATOMIC_RELEASE);
    }
    return found;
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

// A call of a function whose hooks count it needs no stub, unless the stub can leave the hook out.
static bool choose_kind(const struct function_code *code, const struct instruction *at,
                        struct stub *stub)
{
    uintptr_t callee = code_follow(stub->target);

    if (at->slot == 0 && code_can_skip_fentry(stub->target)) {
        stub->kind = STUB_PAST_HOOK;
        return true;
    }
    stub->kind = at->slot != 0 || callee != stub->target ? STUB_TO_LIBRARY : STUB_TO_CODE;
    stub->slot = at->slot != 0 ? at->slot : code_plt_slot(stub->target);
    if (code_is_unbound(callee)) {
        stub->kind = stub->is_tail ? STUB_TO_UNBOUND : stub->kind;
        return at->slot == 0;
    }
    if (callee < PAGE || code_is_interface(callee))
        return false;
    struct function_code other =
        function_code_at(stub->kind == STUB_TO_CODE ? code->module : module_at(callee), callee);

    return function_code_first_call(&other) == FIRST_CALL_OTHER;
}

// Returns the stub's address, or 0.
static uintptr_t stub_for(struct patch *patch, const struct instruction *at)
{
    struct stub stub = {.site = at->address + at->size,
                        .target = function_code_target(&patch->code, at),
                        .is_tail = at->flow == FLOW_JUMP,
                        .is_in_executable = patch->code.module->executable};
    uintptr_t former = stubs_search(&patch->entry->batch, stub.site);

    if (former != 0 || stub.target == 0 || !choose_kind(&patch->code, at, &stub))
        return former;
    return stubs_add(&patch->batch, stub, code_fentry_site(stub.target));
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
        !code_is_plt_entry(target))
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
    bool is_first_time = entry->witness == NULL;
    struct open_code open;

    size = size > sizeof(uint64_t) ? size : sizeof(uint64_t);
    if (!make_survey(code, survey) || !may_write_pages(code) ||
        !code_open(&open, code->start, size))
        return;
    if (has_stubs && is_first_time)
        stubs_begin(&patch.batch, code->module->start, code->module->end, survey->transfers);
    for (struct instruction at = {0}; function_code_next(code, &at);) {
        if (is_replaceable(&at))
            patch_instruction(&patch, &at);
    }
    stubs_end(&patch.batch);
    if (is_first_time)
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
    return entry != NULL && (is_new || has_come_back(entry)) ? entry : NULL;
}

static void patch_function(const struct function_code *code)
{
    struct survey survey = {0};
    struct patched *entry;

    if (function_code_first_call(code) != FIRST_CALL_GUARD || (entry = claim(code)) == NULL)
        return;
    patch_part(code, entry, &survey);
    for (unsigned i = 0; i < survey.cold_count; i++) {
        if ((entry = claim(&survey.cold[i])) != NULL)
            patch_part(&survey.cold[i], entry, &(struct survey){0});
    }
    // Another processor may have fetched the old code, though it has not run it.
    if (!__libc_single_threaded)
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
