#include "runtime/code/walker.h"

#include <string.h>

#include "runtime/code/code.h"
#include "runtime/os/system.h"

enum { PAGE = 4096, LARGEST_SEARCHED_FRAME = 1 << 20 };

// Where a makecontext function returns to: the end of its stack, though no table says so.
static uintptr_t context_exit;

void walker_prepare(void)
{
    static ucontext_t context;
    static _Alignas(16) char stack[256];

    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&context, walker_prepare, 0);
    context_exit = arch_context_return_address(&context);
}

static bool returns_from_signal(uintptr_t pc, const struct frame_rule *rule)
{
    size_t size = sizeof ARCH_SIGNAL_RETURN - 1;
    bool surely_mapped = rule->function != 0 && (pc - 1) / PAGE == (pc + size) / PAGE;

    return (surely_mapped || (system_is_readable(pc) && system_is_readable(pc + 1))) &&
           memcmp((const void *)pc, ARCH_SIGNAL_RETURN, size) == 0;
}

const struct site *walker_site(struct site_cache *cache, uintptr_t address)
{
    struct site *site = &cache->sites[(address * TRACE_HASH_SEED >> 32) % SITE_CACHE_SIZE];

    if (site->address != address) {
        site->address = address;
        site->module = module_at(address);
        site->rule = frame_rule_find(site->module ? site->module->frame_tables : NULL, address);
        site->returns_from_signal = returns_from_signal(address + 1, &site->rule);
        site->is_profiler = site->rule.function != 0 && code_is_profiler(site->rule.function);
    }
    return site;
}

struct module *walker_module(struct site_cache *cache, uintptr_t return_address)
{
    return walker_site(cache, return_address - 1)->module;
}

struct walker walker_start(struct site_cache *cache, struct registers at)
{
    return (struct walker){.cache = cache, .at = at, .readable_page = (at.sp - 1) / PAGE};
}

static bool can_read(struct walker *walker, uintptr_t address)
{
    if (address % sizeof address != 0)
        return false;
    if (address / PAGE != walker->readable_page && !system_is_readable(address))
        return false;
    walker->readable_page = address / PAGE;
    return true;
}

static bool read_word(struct walker *walker, uintptr_t address, uintptr_t *word)
{
    if (walker->copy != NULL) {
        uintptr_t offset = address - walker->copy_start;

        if (offset >= walker->copy_size || offset + sizeof *word > walker->copy_size)
            return false;
        memcpy(word, walker->copy + offset, sizeof *word);
        return true;
    }
    if (!can_read(walker, address))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

bool walker_cross_signal(struct walker *walker)
{
    const ucontext_t *context = arch_signal_context(walker->at.sp);
    uintptr_t saved = (uintptr_t)&context->uc_mcontext;

    if (walker->copy != NULL || !can_read(walker, saved) ||
        !can_read(walker, saved + 32 * sizeof saved))
        return false;
    walker->at = arch_context_registers(context);
    walker->interrupted = walker->crossed_signal = true;
    return true;
}

static bool find_end(struct walker *walker, const struct frame_rule *rule, uintptr_t *end)
{
    *end = (rule->base == BASE_SP ? walker->at.sp : walker->at.fp) + rule->end_offset;
    if (rule->base == BASE_UNKNOWN ||
        (rule->base == BASE_FP_INDIRECT && !read_word(walker, *end, end)))
        return false;
    // Only a frame that moves to another piece of stack, as -fsplit-stack's does, ends below it.
    return *end >= walker->at.sp || (rule->base == BASE_FP && *end > PAGE);
}

// `*value` holds the register's present value, and is left alone if it was not saved.
static bool restore(struct walker *walker, struct saved_register saved, uintptr_t end,
                    uintptr_t *value)
{
    if (saved.place == SAVED_AT_END || saved.place == SAVED_AT_FP)
        return read_word(walker, (saved.place == SAVED_AT_END ? end : walker->at.fp) + saved.offset,
                         value);
    return saved.place == SAVED_IN_REGISTER;
}

bool walker_step(struct walker *walker, struct machine_frame *frame)
{
    walker->ended = walker->at.pc == 0 || walker->at.pc == context_exit;
    if (walker->ended)
        return false;
    const struct site *site = walker_site(walker->cache, walker->at.pc - !walker->interrupted);

    if (site->returns_from_signal && !walker->interrupted) {
        if (!walker_cross_signal(walker))
            return false;
        site = walker_site(walker->cache, walker->at.pc);
    }
    const struct frame_rule *rule = &site->rule;
    struct registers caller = {.pc = walker->at.link, .fp = walker->at.fp};

    walker->ended = rule->return_address.place == SAVED_NOWHERE;
    if (!find_end(walker, rule, &caller.sp) ||
        !restore(walker, rule->return_address, caller.sp, &caller.pc))
        return false;
    if (!restore(walker, rule->fp, caller.sp, &caller.fp))
        caller.fp = 0;
    caller.pc = arch_plain_address(caller.pc);
    *frame = (struct machine_frame){walker->at.sp, caller.sp, caller.pc, rule->function,
                                    rule->base != BASE_SP};
    walker->crossed_signal |= caller.sp < walker->at.sp;
    walker->at = caller;
    walker->interrupted = false;
    return true;
}

bool walker_try_end(struct walker *walker, uintptr_t end, struct machine_frame *frame)
{
    uintptr_t word;

    if (!read_word(walker, end - sizeof word, &word) || word != frame->return_address)
        return false;
    frame->end = end;
    walker->at = (struct registers){.pc = word, .sp = end};
    return true;
}

bool walker_search(struct walker *walker, uintptr_t return_address, struct machine_frame *frame)
{
    uintptr_t sp = walker->at.sp;

    *frame = (struct machine_frame){sp, 0, return_address, 0, true};
    for (uintptr_t at = sp;
         ARCH_RETURN_ADDRESS_ON_TOP && at - sp < LARGEST_SEARCHED_FRAME && can_read(walker, at);
         at += sizeof at) {
        if (walker_try_end(walker, at + sizeof at, frame))
            return true;
    }
    return false;
}
