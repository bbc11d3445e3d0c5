#include "runtime/code/site_cache.h"

#include <string.h>

#include "runtime/code/code.h"
#include "runtime/code/stubs.h"
#include "runtime/os/system.h"

enum { LONGEST_PLT_ENTRY = 16 };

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
    bool surely_mapped =
        rule->function != 0 && (pc - 1) / SMALLEST_PAGE == (pc + size) / SMALLEST_PAGE;

    return (surely_mapped || (system_is_readable(pc) && system_is_readable(pc + 1))) &&
           memcmp((const void *)pc, ARCH_SIGNAL_RETURN, size) == 0;
}

// An address has two places, so that two frames of one stack do not keep evicting each other.
static size_t first_place(uintptr_t address)
{
    return (address * TRACE_HASH_SEED >> 32) % (SITE_CACHE_SIZE / 2) * 2;
}

const struct site *walker_site(struct site_cache *cache, uintptr_t address)
{
    struct site *site = &cache->sites[first_place(address)];

    if (site[1].address == address)
        return &site[1];
    if (site->address != address) {
        site[1] = site[0];
        site->address = address;
        site->module = module_at(address);
        site->rule = frame_rule_find(site->module ? site->module->frame_tables : NULL, address);
        // A static program's PLT, which leads to the string functions, has no table.
        if (site->rule.function == 0 && site->module != NULL &&
            system_ends_are_readable((const void *)address, LONGEST_PLT_ENTRY) &&
            code_jump_slot(address) != 0)
            site->rule = frame_rule_at_entry();
        site->returns_from_signal = returns_from_signal(address + 1, &site->rule);
        site->is_profiler = site->rule.function != 0 ? code_is_profiler(site->rule.function)
                                                     : code_is_runtime(address);
        if (site->module == NULL && stubs_hold(address)) {
            site->rule = frame_rule_at_entry();
            site->is_profiler = true;
        }
    }
    return site;
}

bool walker_copy_site(const struct site_cache *cache, uintptr_t address, struct site *copy)
{
    const struct site *site = &cache->sites[first_place(address)];

    site += site->address != address;
    *copy = *site;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return copy->address == address && site->address == address;
}

struct module *walker_module(struct site_cache *cache, uintptr_t return_address)
{
    return walker_site(cache, return_address - 1)->module;
}

static const struct site *find_site(void *cache, uintptr_t address)
{
    return walker_site(cache, address);
}

uintptr_t walker_context_exit(void)
{
    return context_exit;
}

struct walker walker_start(struct site_cache *cache, struct registers at)
{
    return (struct walker){.find_site = find_site,
                           .sites = cache,
                           .context_exit = context_exit,
                           .at = at,
                           .readable_page = (at.sp - 1) / SMALLEST_PAGE};
}
